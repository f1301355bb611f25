#pragma once

namespace allocsim {

/// Starts loading `object` into the cache.
template <class T>
inline void prefetch_object(const T& object) {
    __builtin_prefetch(&object);
    // GCC takes a function that only prefetches for one without effect, and drops calls to it.
    asm volatile("");
}

} // namespace allocsim
