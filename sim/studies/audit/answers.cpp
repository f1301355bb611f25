#include "sim/studies/audit/answers.hpp"

#include "sim/engine/placement_log.hpp"

namespace allocsim {

std::vector<Placement> answers_in(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options) {
    PlacementLog log;
    log.placements.reserve(trace.name_values.size());
    run_on_model(trace, strategy, options, std::array<RunObserver*, 1>{&log});
    return std::move(log.placements);
}

} // namespace allocsim
