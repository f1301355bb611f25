#pragma once

#include "sim/analysis/findings.hpp"
#include "sim/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "traces/formats/loaded_trace.hpp"
#include "traces/summary.hpp"

namespace allocsim {

/// A trace as reports speak of it.
struct Subject {
    explicit Subject(LoadedTrace read) : loaded(std::move(read)), summary(summarize(loaded.trace)) {}

    LoadedTrace loaded;
    /// Of the trace as it was read, before any retire lag.
    TraceSummary summary;
};

struct ReplayOptions {
    ModelDeviceOptions device{};
    EngineOptions engine{};
    bool verifies = true;
};

/// The result of one strategy on one trace.
struct Report {
    StrategyChoice strategy;
    StrategyTraits traits;
    Bytes capacity;
    Metrics metrics;
    /// Empty for an unverified run.
    std::optional<Verdict> verdict;

    [[nodiscard]] std::uint64_t violation_count() const { return verdict ? verdict->count : 0; }
    [[nodiscard]] bool has_finding() const { return metrics.failed_requests() > 0 || violation_count() > 0; }
};

/// Runs and analyses one strategy on the model device. Further observers see the run too.
Report replay(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
              std::vector<RunObserver*> observers = {});

/// Best first: by violations, failed requests, footprint and driver time. Unranked strategies come last.
void rank(std::vector<Report>& reports);

} // namespace allocsim
