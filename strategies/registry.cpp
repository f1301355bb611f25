#include "strategies/registry.hpp"

namespace allocsim {

const std::vector<StrategyInfo>& built_in_strategies() {
    static const std::vector<StrategyInfo> strategies{
        tlsf_info(), bump_info(),     lds_info(),      size_cache_info(), pow2_bins_info(),
        bfc_info(),  rmm_pool_info(), best_fit_info(), direct_info(),
    };
    return strategies;
}

StrategyChoice::StrategyChoice(std::string_view spec)
    : StrategyChoice(built_in_strategies()[choose_named("strategy", spec_name(spec), built_in_strategies())], spec) {}

StrategyChoice::StrategyChoice(const StrategyInfo& info, std::string_view spec)
    : info_(&info), as_written_(trim(spec)), settings_(spec, info.parameters) {}

} // namespace allocsim
