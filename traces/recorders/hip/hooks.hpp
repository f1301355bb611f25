#pragma once

#include "traces/recorders/hip/forwarding.hpp"

// The recorder's exports. Declaring them from the checked list holds their definitions to it.
// NOLINTBEGIN(readability-identifier-naming)
namespace allocsim::hip_calls {

#define ALLOCSIM_HOOK(name, ...) extern "C" [[gnu::visibility("default")]] Error name(__VA_ARGS__);
ALLOCSIM_FORWARDED_HIP_CALLS(ALLOCSIM_HOOK)
ALLOCSIM_LATER_HIP_CALLS(ALLOCSIM_HOOK)
// Twins that are newer than HIP 5.2. They go to the plain call, with the per-thread stream spelled out.
ALLOCSIM_HOOK(hipEventRecord_spt, Event, Stream)
ALLOCSIM_HOOK(hipStreamBeginCapture_spt, Stream, CaptureMode)
ALLOCSIM_HOOK(hipStreamEndCapture_spt, Stream, Graph*)
#undef ALLOCSIM_HOOK

using raw_log::bits;
using raw_log::device_at;
using raw_log::Kind;
using raw_log::NullStream;
using raw_log::Origin;

/// What a call wrote there, or 0 if it failed.
template <class Value>
std::uint64_t output(Error result, const Value* place) {
    return result == raw_log::kSuccess && place != nullptr ? bits(*place) : 0;
}

inline std::uint64_t legacy(Stream stream) { return raw_log::stream_bits(stream, NullStream::Legacy); }
inline std::uint64_t per_thread(Stream stream) { return raw_log::stream_bits(stream, NullStream::PerThread); }

} // namespace allocsim::hip_calls
// NOLINTEND(readability-identifier-naming)
