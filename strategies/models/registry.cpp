#include "strategies/models/registry.hpp"

namespace allocsim {

const std::vector<StrategyInfo>& all_strategies() {
#define ALLOCSIM_DESCRIBE(name) name##_info(),
    static const std::vector<StrategyInfo> strategies{ALLOCSIM_STRATEGIES(ALLOCSIM_DESCRIBE)};
#undef ALLOCSIM_DESCRIBE
    return strategies;
}

std::span<const StrategyInfo> built_in_strategies() {
    return {all_strategies().begin(), std::ranges::find_if(all_strategies(), &StrategyInfo::needs_gpu)};
}

StrategyChoice::StrategyChoice(std::string_view spec)
    : StrategyChoice(all_strategies()[choose_named("strategy", spec_name(spec), all_strategies())], spec) {}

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

std::optional<Bytes> StrategyChoice::ceiling(Bytes capacity) const {
    const std::optional<Bytes> own = info_->ceiling != nullptr ? info_->ceiling(settings_, capacity) : std::nullopt;
    const Bytes lowest = std::min(own.value_or(capacity), info_->largest_capacity);
    return lowest < capacity ? std::optional{lowest} : std::nullopt;
}

bool StrategyChoice::names(std::string_view item) const {
    return std::ranges::count(spec_items(as_written_), spec_key(item), spec_key) > 0;
}

StrategyChoice StrategyChoice::with(std::string_view items) const {
    const char* separator = as_written_.find(':') == std::string::npos ? ":" : ",";
    return {info_, items.empty() ? as_written_ : as_written_ + separator + std::string(items)};
}

} // namespace allocsim
