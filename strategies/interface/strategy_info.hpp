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

    // For an allocator whose recordings can be replayed exactly. The lists hold `key=value,...`.
    bool can_adopt = false;
    /// Behaviour of other releases, which a recording does not name. An exact replay tries each.
    std::vector<std::string_view> unrecorded_variants{};
    /// What its users try first. `compare` shows these beside a recording.
    std::vector<std::string_view> usual_alternatives{};
    /// The keys that an alternative keeps from the recording, since they are not its user's to choose freely.
    std::vector<std::string_view> inherited_keys{};
};

template <class Concrete>
std::unique_ptr<Strategy> create(const StrategyContext& context) {
    return std::make_unique<Concrete>(context);
}

} // namespace allocsim
