#include "sim/studies/audit/auditor.hpp"

#include "sim/studies/audit/agreement.hpp"
#include "sim/studies/audit/heap_leak.hpp"
#include "sim/studies/audit/latency.hpp"

namespace allocsim {
namespace {

ReplayOptions rerun_options(const Experiment& experiment, const Report& report, Course course) {
    return {.device = report.device, .engine = experiment.options.engine, .course = course};
}

} // namespace

void audit_recovery(const Experiment& experiment, Report& report) {
    if (!report.strategy.info().is_plugin || !report.traits.recovers || !report.verdict || report.faults() > 0) {
        return;
    }
    report.audit.is_leak_checked = true;
    try {
        report.audit.leak =
            find_heap_leak(experiment.trace(), report.strategy, rerun_options(experiment, report, Course::Cold));
    } catch (const StrategyFault& fault) {
        throw StrategyFault(std::string(fault.what()) + ", in the check for leaks that follows the trace");
    }
}

void audit_agreement(const Experiment& experiment, Report& report, const StrategyChoice& reference, bool any_refusal) {
    report.audit.agreement =
        find_agreement(experiment.trace(), report.strategy, on_recorded_platform(experiment.prepared, reference),
                       rerun_options(experiment, report, Course::Cold), any_refusal);
}

void audit_latency(const Experiment& experiment, std::span<Report* const> reports, const Listener& listener) {
    RunProgress progress(listener.begin("timing"), experiment.trace().events.size() * kTimedRuns * reports.size());
    for (Report* report : reports) {
        report->audit.wants_latency = true;
        if (!report->strategy.info().needs_gpu) {
            report->audit.latency = find_latency(experiment.trace(), report->strategy,
                                                 rerun_options(experiment, *report, report->course), {&progress});
        }
    }
}

} // namespace allocsim
