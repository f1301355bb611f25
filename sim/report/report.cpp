#include "sim/report/report.hpp"

#include "sim/analysis/run_analysis.hpp"

#include <tuple>

namespace allocsim {

Report replay(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
              std::vector<RunObserver*> observers) {
    ModelDevice device(options.device);
    RunAnalysis analysis(trace, options.verifies ? Verify::Yes : Verify::No);
    observers.push_back(&analysis);
    run_engine(trace, strategy, device, options.engine, observers);
    return {strategy, analysis.traits(), options.device.capacity, analysis.metrics(), analysis.verdict()};
}

void rank(std::vector<Report>& reports) {
    std::ranges::stable_sort(reports, {}, [](const Report& report) {
        return std::tuple{!report.strategy.info().is_ranked, report.violation_count(), report.metrics.failed_requests(),
                          report.metrics.peak_footprint, report.metrics.driver_time};
    });
}

} // namespace allocsim
