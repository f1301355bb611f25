#pragma once

#ifdef __has_feature
#if __has_feature(coverage_sanitizer)
#define ALLOCSIM_UNDER_LIBFUZZER
#endif
#endif

namespace allocsim::pickle {

/// The caches of recent objects have 2 to this power of entries. A fuzzer's short inputs would never collide in large
/// ones, and it would spend its time clearing them.
#ifdef ALLOCSIM_UNDER_LIBFUZZER
inline constexpr unsigned kCacheBits = 6;
#else
inline constexpr unsigned kCacheBits = 16;
#endif

} // namespace allocsim::pickle
