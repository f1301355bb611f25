#pragma once

#include "strategies/strategy.hpp"
#include "traces/support/parameters.hpp"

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
};

template <class Concrete>
std::unique_ptr<Strategy> create(const StrategyContext& context) {
    return std::make_unique<Concrete>(context);
}

} // namespace allocsim
