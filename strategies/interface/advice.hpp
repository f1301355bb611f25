#pragma once

#include "traces/base/units.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace allocsim {

class StrategyChoice;
struct TraceHeader;

/// Of the environment.
struct Variable {
    std::string_view name;
    std::string value;
};

/// What an allocator with a limit is to have of its device, the trace's baseline included.
struct Allotment {
    Bytes limit;
    /// The whole GPU, if its size is known.
    std::optional<Bytes> gpu{};
};

/// For an allocator whose recorded capacity is a limit of its own, and not what the device had left.
struct LimitAdvice {
    /// A variable sets the limit in multiples of this; 0 if none does.
    Bytes (*unit)(const StrategyChoice& strategy, const TraceHeader& header, std::optional<Bytes> gpu);
    /// The share of the GPU that it is by default; 0 if it is none.
    std::uint64_t usual_percent = 0;
    /// A clause on where it comes from.
    std::string_view (*origin)(const TraceHeader& header);
};

/// How an allocator's users set it, and what may be recommended to them, whose release is unknown.
struct Advice {
    /// What they call it.
    std::string_view framework;
    /// The line to paste. It has the keys that the spec names, without those that only the model has.
    std::vector<Variable> (*variables)(const StrategyChoice& strategy, const TraceHeader& header,
                                       const std::optional<Allotment>& allotment);
    /// Where one variable holds all the settings: the spec's items in its value, which may still have the variable's
    /// name and its quotes.
    std::string_view (*items_in)(std::string_view value) = nullptr;
    /// The values worth trying for a tunable key, likeliest first. Every release that has the key accepts them.
    std::vector<std::string> (*values_to_try)(const StrategyChoice& fixed, std::string_view key, Bytes largest_request);
    /// Older releases lack the key, and refuse to start with it.
    bool (*is_recent_key)(std::string_view key) = [](std::string_view) { return false; };
    /// Whether some releases fail under these settings, as `risk` says.
    bool (*is_risky)(const StrategyChoice& strategy) = [](const StrategyChoice&) { return false; };
    /// The key that would make these settings risky; empty if there is none.
    std::string_view (*risky_addition)(const StrategyChoice& fixed) = [](const StrategyChoice&) {
        return std::string_view{};
    };
    std::string_view risk{};
    /// The `key=value` of a release that places blocks otherwise, and may be the user's; empty if there is none.
    std::string_view (*other_release)(const StrategyChoice& strategy) = [](const StrategyChoice&) {
        return std::string_view{};
    };
    const LimitAdvice* limit = nullptr;
    /// A sentence for a failure that rounding caused, if a finer granule is not the way out.
    std::string_view rounding_remedy{};
    /// With a `limit`: a clause on how to get a history, for a recording that has only its failure.
    std::string_view how_to_record{};
    /// What to know of the variables if the recording is of the CPU.
    std::string_view on_host{};
};

} // namespace allocsim
