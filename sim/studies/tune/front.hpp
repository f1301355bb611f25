#pragma once

#include "sim/studies/tune/walk.hpp"

namespace allocsim {

/// A setting that serves every request, with the figures of its usual run, added over the cases.
struct Tradeoff : Contender {
    Expense expense{};
    /// The part of the time that no later step pays again.
    Nanos once{};
};

/// The settings that no other beats in both footprint and time, among those that meet the demands.
struct Front {
    /// By rising footprint.
    std::vector<Tradeoff> settings{};
    std::size_t tried = 0;
    /// Of those, the ones that were stopped because they could not win.
    std::size_t dropped = 0;
};

struct Demands {
    /// Whole devices that a setting must fit in every run, the smallest first. It is raced on a case's own capacity, or
    /// on the first of these if that is larger, and must fit there too.
    std::vector<Bytes> devices{};
    /// One that is known to fit the first.
    std::optional<Setting> favourite{};

    [[nodiscard]] Bytes race_capacity(const TuningCase& one) const {
        return devices.empty() ? one.capacity() : std::max(one.capacity(), one.usable_of(devices.front()));
    }
};

Front find_front(std::span<const TuningCase> cases, const SettingWalk& walk, const Demands& demands, std::size_t jobs);

} // namespace allocsim
