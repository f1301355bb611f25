#include "strategies/models/registry.hpp"

namespace allocsim {

namespace {

std::vector<StrategyInfo> strategies_that(bool need_gpu) {
#define ALLOCSIM_DESCRIBE(name) name##_info(),
    std::vector<StrategyInfo> strategies{ALLOCSIM_STRATEGIES(ALLOCSIM_DESCRIBE)};
#undef ALLOCSIM_DESCRIBE
    std::erase_if(strategies, [&](const StrategyInfo& info) { return info.needs_gpu != need_gpu; });
    return strategies;
}

} // namespace

const std::vector<StrategyInfo>& built_in_strategies() {
    static const std::vector<StrategyInfo> strategies = strategies_that(false);
    return strategies;
}

const std::vector<StrategyInfo>& gpu_strategies() {
    static const std::vector<StrategyInfo> strategies = strategies_that(true);
    return strategies;
}

std::vector<std::string_view> strategy_names() {
    std::vector<std::string_view> names;
    std::ranges::transform(built_in_strategies(), std::back_inserter(names), &StrategyInfo::name);
    std::ranges::transform(gpu_strategies(), std::back_inserter(names), &StrategyInfo::name);
    return names;
}

namespace {

const StrategyInfo& strategy_named(std::string_view name) {
    const std::size_t index = choose("strategy", name, strategy_names());
    const std::size_t modelled = built_in_strategies().size();
    return index < modelled ? built_in_strategies()[index] : gpu_strategies()[index - modelled];
}

} // namespace

StrategyChoice::StrategyChoice(std::string_view spec) : StrategyChoice(strategy_named(spec_name(spec)), spec) {}

StrategyChoice::StrategyChoice(const StrategyInfo& info, std::string_view spec)
    : StrategyChoice(std::shared_ptr<const StrategyInfo>(std::shared_ptr<void>{}, &info), spec) {}

StrategyChoice::StrategyChoice(std::shared_ptr<const StrategyInfo> info, std::string_view spec)
    : info_(std::move(info)), as_written_(trim(spec)),
      settings_(info_->translate != nullptr ? info_->translate(spec, spec_warnings_) : std::string(spec),
                info_->parameters) {
    if (info_->review != nullptr) {
        info_->review(settings_, kUnknownCapacity);
    }
}

std::vector<std::string> StrategyChoice::warnings(Bytes capacity) const {
    std::vector<std::string> all = spec_warnings_;
    if (info_->review != nullptr) {
        std::ranges::move(info_->review(settings_, capacity), std::back_inserter(all));
    }
    return all;
}

bool StrategyChoice::names(std::string_view item) const {
    return std::ranges::count(spec_items(as_written_), spec_key(item), spec_key) > 0;
}

StrategyChoice StrategyChoice::with(std::string_view items) const {
    const char* separator = as_written_.find(':') == std::string::npos ? ":" : ",";
    return {info_, items.empty() ? as_written_ : as_written_ + separator + std::string(items)};
}

} // namespace allocsim
