#pragma once

#include <cstdint>
#include <string_view>

namespace stand_in {

using Address = std::uint64_t;
using Size = std::uint64_t;
/// Names a stream, event, pool or piece of physical memory. None is given out twice, so a stale one is always caught.
using Handle = std::uint64_t;

/// The codes that both vendors share.
using Status = int;
inline constexpr Status kSuccess = 0;
inline constexpr Status kInvalidValue = 1;
inline constexpr Status kOutOfMemory = 2;
inline constexpr Status kNoDevice = 100;
inline constexpr Status kInvalidDevice = 101;
inline constexpr Status kNotReady = 600;
inline constexpr Status kNotSupported = 801;

inline constexpr Size kGranule = Size{2} << 20U;

constexpr Size round_up(Size size, Size unit) { return (size + unit - 1) / unit * unit; }

Handle new_handle();

/// Names the call that `misuse` blames on this thread.
void blame(const char* symbol);
/// Ends the process with status 99.
[[noreturn]] void misuse(std::string_view what);

inline void require(bool holds, std::string_view otherwise) {
    if (!holds) {
        misuse(otherwise);
    }
}

template <class Map>
auto& known(Map& map, typename Map::key_type key, std::string_view otherwise) {
    const auto found = map.find(key);
    require(found != map.end(), otherwise);
    return found->second;
}

template <class T>
Status give(T* result, T value) {
    require(result != nullptr, "the pointer for the result is null");
    *result = value;
    return kSuccess;
}

} // namespace stand_in
