#pragma once

#include "traces/base/units.hpp"

#include <array>
#include <string>
#include <string_view>

namespace allocsim {

enum class CallKind : std::uint8_t { Reserve, Release, Map, Unmap, ReserveAddresses, ReleaseAddresses };
inline constexpr std::array<std::string_view, 6> kCallKindNames{"reserve", "release",           "map",
                                                                "unmap",   "reserve_addresses", "release_addresses"};

struct CallCost {
    Nanos base;
    Nanos per_mib{};
};

/// What driver calls take. docs/reference/measurements.md says where the defaults come from.
struct Costs {
    /// By CallKind.
    std::array<CallCost, kCallKindNames.size()> calls{{
        {.base = Nanos{230'000}},
        {.base = Nanos{26'000}},
        {.base = Nanos{0}, .per_mib = Nanos{115'000}},
        {.base = Nanos{0}, .per_mib = Nanos{13'000}},
        {.base = Nanos{19'000}},
        {.base = Nanos{19'000}},
    }};

    [[nodiscard]] Nanos of(CallKind kind, Bytes size) const {
        const CallCost& cost = calls[raw(kind)];
        return Nanos{saturate(raw(cost.base) + Uint128{raw(cost.per_mib)} * raw(size) / raw(1_MiB))};
    }
};

} // namespace allocsim
