#pragma once

#include "traces/base/units.hpp"

#include <bit>

namespace allocsim {

/// SplitMix64. Its draws use integers only, so a seed gives the same numbers on every platform.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() {
        std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31U);
    }

    std::uint64_t below(std::uint64_t bound) { return static_cast<std::uint64_t>((Uint128{next()} * bound) >> 64U); }

    /// Both ends are included.
    std::uint64_t between(std::uint64_t low, std::uint64_t high) { return low + below(high - low + 1); }

    /// Each value from a positive `low` to `high` is as likely as its reciprocal is large.
    std::uint64_t log_uniform(std::uint64_t low, std::uint64_t high) {
        const auto doublings = static_cast<std::uint64_t>(std::bit_width(high / low));
        for (;;) {
            // Uniform within a random doubling, then thinned out towards its upper end.
            const std::uint64_t floor = low << below(doublings);
            const std::uint64_t span = doublings == 1 ? high - low + 1 : floor;
            const std::uint64_t value = floor + below(span);
            if (value <= high && below(value) < floor) {
                return value;
            }
        }
    }

private:
    std::uint64_t state_;
};

} // namespace allocsim
