#pragma once

#include "strategies/interface/advice.hpp"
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

struct Trace;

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
    /// By design, a call may take time in proportion to the blocks.
    bool is_linear = false;
    /// It uses no more of any device.
    Bytes largest_capacity{kMaxUint64};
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
    /// Whether its first segment is all of the capacity, so that a start state holds only at the recorded one.
    bool (*preallocates)(const Settings& settings) = nullptr;
    /// Null, or gives null, if its users have only our spec.
    const Advice* (*advice_for)(const Settings& settings) = nullptr;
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
