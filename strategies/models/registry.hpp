#pragma once

#include "strategies/interface/strategy_info.hpp"

namespace allocsim {

/// Every strategy, in the order of the listings, and those that need a GPU last.
/// Each defines its `NAME_info()` in its own file.
// clang-format off
#define ALLOCSIM_STRATEGIES(STRATEGY) \
    STRATEGY(tlsf) \
    STRATEGY(bump) \
    STRATEGY(lds) \
    STRATEGY(size_cache) \
    STRATEGY(pow2_bins) \
    STRATEGY(caching) \
    STRATEGY(bfc) \
    STRATEGY(rmm_pool) \
    STRATEGY(best_fit) \
    STRATEGY(direct) \
    STRATEGY(driver_pool)
// clang-format on

#define ALLOCSIM_DECLARE(name) StrategyInfo name##_info();
ALLOCSIM_STRATEGIES(ALLOCSIM_DECLARE)
#undef ALLOCSIM_DECLARE

const std::vector<StrategyInfo>& all_strategies();

/// Those that run on any device.
std::span<const StrategyInfo> built_in_strategies();

/// A strategy with its settings: what `-s` names. One choice can make any number of independent instances.
class StrategyChoice {
public:
    /// Reads `NAME[:key=value,...]` for a built-in strategy. Throws InputError.
    explicit StrategyChoice(std::string_view spec);
    /// `info` must outlive the choice.
    StrategyChoice(const StrategyInfo& info, std::string_view spec);
    StrategyChoice(std::shared_ptr<const StrategyInfo> info, std::string_view spec);

    [[nodiscard]] const StrategyInfo& info() const { return *info_; }
    [[nodiscard]] const std::string& as_written() const { return as_written_; }
    [[nodiscard]] std::string spelled_out() const { return settings_.spelled_out(); }
    [[nodiscard]] const Settings& settings() const { return settings_; }
    /// Null if its users have only our spec.
    [[nodiscard]] const Advice* advice() const {
        return info_->advice_for != nullptr ? info_->advice_for(settings_) : nullptr;
    }
    /// Null unless a recording's capacity is a limit that its users set.
    [[nodiscard]] const LimitAdvice* limit_advice() const { return advice() != nullptr ? advice()->limit : nullptr; }
    /// Its own limit on a device of that size, if that is the lower.
    [[nodiscard]] std::optional<Bytes> ceiling(Bytes capacity) const;
    /// The least that it asks of the device for a request that its cache cannot serve.
    [[nodiscard]] Bytes growth_for(Bytes request) const {
        return info_->growth_for != nullptr ? info_->growth_for(settings_, request) : request;
    }
    /// What in the spec does nothing on a device of that capacity.
    [[nodiscard]] std::vector<std::string> warnings(Bytes capacity) const;
    /// Whether the spec has that item's key.
    [[nodiscard]] bool names(std::string_view item) const;
    /// With these `key=value,...` added. Throws InputError.
    [[nodiscard]] StrategyChoice with(std::string_view items) const;

    [[nodiscard]] std::unique_ptr<Strategy> create(Device& device, Queues& queues) const {
        return info_->create({settings_, device, queues});
    }

private:
    std::shared_ptr<const StrategyInfo> info_;
    std::string as_written_;
    std::vector<std::string> spec_warnings_;
    Settings settings_;
};

} // namespace allocsim
