#pragma once

#include "strategies/interface/strategy.hpp"
#include "traces/base/parameters.hpp"

#include <functional>
#include <memory>

namespace allocsim {

/// All that a strategy is made from. The device and the queues outlive it.
struct StrategyContext {
    const Settings& settings;
    Device& device;
    Queues& queues;
};

class StrategyChoice;
struct Trace;

/// How an allocator's users set it, and what may be recommended to them, whose release is unknown.
struct Advice {
    /// The environment variable that holds the settings.
    std::string_view (*variable)(const StrategyChoice& strategy);
    /// Its value for the keys that the spec names, without those that only the model has.
    std::string (*value_for)(const StrategyChoice& strategy);
    /// The spec's items in a value, which may still have the variable's name and its quotes.
    std::string_view (*items_in)(std::string_view value);
    /// The values worth trying for a tunable key, likeliest first. Every release that has the key accepts them.
    std::vector<std::string> (*values_to_try)(const StrategyChoice& fixed, std::string_view key, Bytes largest_request);
    /// Older releases lack the key, and refuse to start with it.
    bool (*is_recent_key)(std::string_view key);
    /// Whether some releases fail under these settings, as `risk` says.
    bool (*is_risky)(const StrategyChoice& strategy);
    /// The key that would make these settings risky; empty if there is none.
    std::string_view (*risky_addition)(const StrategyChoice& fixed);
    std::string_view risk;
};

/// A size that decides what a setting does. A recording does not name it, so an exact replay searches for it.
struct HiddenSize {
    /// The model's own key for the size, and the setting that it belongs to.
    std::string_view key{};
    std::string_view setting{};
    /// The sizes that agree with the recording, likeliest first.
    std::vector<Bytes> (*candidates)(const Trace& trace) = nullptr;
    /// Why a replay under that setting may leave its recording all the same.
    std::string_view doubt{};
    /// What a result that rests on the size assumes.
    std::string_view proviso{};
};

/// An allocator's heap when it failed a request.
struct FailedHeap {
    /// What it asked of the device.
    Bytes growth;
    Bytes in_use;
    Bytes free_in_private_pools;
    Bytes reserved;
    Bytes device_free;
};

/// A strategy's entry in the registry.
struct StrategyInfo {
    std::string_view name;
    /// The allocator that it models; empty for a reference.
    std::string_view models{};
    std::string_view summary;
    std::vector<Parameter> parameters{};
    /// `compare` shows an unranked strategy last.
    bool is_ranked = true;
    /// Throws InputError for settings that contradict each other or the device.
    std::function<std::unique_ptr<Strategy>(const StrategyContext&)> create;
    /// It has no model, and runs only on a real GPU.
    bool needs_gpu = false;
    /// Others' code, which may crash or hang.
    bool is_plugin = false;
    /// Whether instances may run at the same time.
    bool is_thread_safe = true;
    /// Turns other ways to write a spec into the plain one, and may add warnings. Throws InputError.
    std::string (*translate)(std::string_view spec, std::vector<std::string>& warnings) = nullptr;
    /// Warns of settings that do nothing. Throws InputError for ones that contradict each other.
    std::vector<std::string> (*review)(const Settings& settings, Bytes capacity) = nullptr;

    /// The most that it will hold of a device of that size, if a setting limits that.
    std::optional<Bytes> (*ceiling)(const Settings& settings, Bytes capacity) = nullptr;
    /// What it asks of the device for a request that its cache cannot serve. Null if that may be as little as the
    /// request.
    Bytes (*growth_for)(const Settings& settings, Bytes request) = nullptr;
    /// The figures of a failure in the words and the counting of the allocator's own error message.
    std::string (*failure_message)(const FailedHeap& heap) = nullptr;

    // For an allocator whose recordings can be replayed exactly. The lists hold `key=value,...`.
    bool can_adopt = false;
    /// Behaviour of other releases, which a recording does not name. An exact replay tries each.
    std::vector<std::string_view> unrecorded_variants{};
    /// What its users try first. `compare` shows these beside a recording.
    std::vector<std::string_view> usual_alternatives{};
    /// The keys that describe the release and the platform. Every what-if keeps them from the recording.
    std::vector<std::string_view> release_keys{};
    /// The keys that `usual_alternatives` keep too, since they are not the user's to choose freely.
    std::vector<std::string_view> inherited_keys{};
    /// The keys whose effect depends on the device's size, so that an exact replay does not show it.
    std::vector<std::string_view> capacity_keys{};
    HiddenSize hidden_size{};
    /// Its placements depend on the driver's addresses, so a prediction has a spread.
    bool breaks_ties_by_address = false;
    /// Null if its users have only our spec.
    const Advice* advice = nullptr;
};

/// A size parameter as a ceiling. 0 is none.
inline std::optional<Bytes> ceiling_in(const Settings& settings, std::string_view key) {
    return settings.size(key) > 0_B ? std::optional{settings.size(key)} : std::nullopt;
}

template <class Concrete>
std::unique_ptr<Strategy> create(const StrategyContext& context) {
    return std::make_unique<Concrete>(context);
}

} // namespace allocsim
