#pragma once

#include "sim/studies/shared/metric.hpp"

#include <map>

namespace allocsim {

struct JsonValue;

/// How far a metric may rise above its baseline.
struct Tolerance {
    /// In the metric's unit, or in millionths of a percent of the baseline.
    std::uint64_t amount = 0;
    bool is_percent = false;

    /// Reads `2.5%`, or an amount such as `4MiB`, `3` or `2ms`. Throws InputError.
    static Tolerance parse(Metric metric, std::string_view text);

    [[nodiscard]] std::uint64_t allowance(std::uint64_t baseline) const;
    /// `2.5%`, or the bare amount. `parse` reads it.
    [[nodiscard]] std::string text() const;
    bool operator==(const Tolerance&) const = default;
};

using Tolerances = std::map<Metric, Tolerance>;

/// From an object such as `{"peak_footprint": "2%", "stalls": 10}`. Throws InputError.
Tolerances read_tolerances(const JsonValue& object);

} // namespace allocsim
