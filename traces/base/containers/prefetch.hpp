#pragma once

#include <cstddef>

namespace allocsim {

/// Starts loading `object` into the cache.
template <class T>
inline void prefetch_object(const T& object) {
    __builtin_prefetch(&object);
    // GCC takes a function that only prefetches for one without effect, and drops calls to it.
    asm volatile("");
}

/// The same for an object that may lie on two cache lines.
template <class T>
inline void prefetch_both_ends(const T& object) {
    prefetch_object(object);
    prefetch_object(reinterpret_cast<const std::byte*>(&object)[sizeof(T) - 1]);
}

} // namespace allocsim
