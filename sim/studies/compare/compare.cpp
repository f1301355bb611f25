#include "sim/studies/compare/compare.hpp"

#include "sim/engine/parallel.hpp"
#include "sim/studies/compare/candidates.hpp"

#include <algorithm>
#include <tuple>

namespace allocsim {
namespace {

bool is_ranked(const Row& row) {
    return row.report.strategy.info().is_ranked && row.role != Role::Recording && !row.is_reference;
}

/// Ranks by violations and corrupted blocks, failed requests, footprint and driver time, and orders by role and then by
/// rank.
void rank(std::vector<Row>& rows) {
    std::ranges::stable_sort(rows, {}, [](const Row& row) {
        const Metrics& metrics = row.report.metrics;
        return std::tuple{!is_ranked(row),
                          row.report.violation_count() + row.report.corrupted_blocks(),
                          metrics.failed_requests(),
                          metrics.peak_footprint,
                          !row.report.traits.has_segments,
                          metrics.driver_time};
    });
    for (std::size_t index = 0; index < rows.size() && is_ranked(rows[index]); ++index) {
        rows[index].rank = index + 1;
    }
    std::ranges::stable_sort(rows, {}, &Row::role);
}

/// A row, or why its strategy cannot start on this device.
using RowOrObstacle = std::variant<std::string, Row>;

std::vector<RowOrObstacle> run_candidates(const Experiment& experiment, std::span<const Candidate> candidates,
                                          const CompareRequest& request, const Listener& listener) {
    RunProgress progress(listener.begin("comparing"), experiment.trace().events.size() * candidates.size());
    std::vector<RowOrObstacle> outcomes(candidates.size());
    const auto run_candidate = [&](std::size_t index) {
        const Candidate& candidate = candidates[index];
        ReplayOptions options = experiment.options;
        options.is_exact = candidate.role == Role::Recording;
        if (request.wants_pictures) {
            options.picture = PageBudget::for_each_of(candidates.size());
        }
        try {
            outcomes[index] = Row{replay(experiment.trace(), candidate.strategy, options, {&progress}), candidate.role,
                                  candidate.is_reference, candidate.plan};
        } catch (const InputError& error) {
            // A default that does not suit the device is not the user's mistake.
            if (!request.strategies.empty()) {
                throw;
            }
            outcomes[index] = error.what();
        }
    };
    const auto is_unsafe = [](const Candidate& candidate) { return !candidate.strategy.info().is_thread_safe; };
    // A real heap has room for one run at a time.
    const bool is_serial = experiment.driver || std::ranges::count_if(candidates, is_unsafe) > 1;
    parallel_for(candidates.size(), is_serial ? 1 : request.conditions.jobs, run_candidate);
    return outcomes;
}

} // namespace

std::optional<PlanGain> PlanGain::of(std::span<const Row> rows) {
    const auto best = std::ranges::find(rows, 1U, &Row::rank);
    for (const Row& row : rows) {
        if (row.plan && !row.report.has_finding()) {
            return PlanGain{*row.plan, best != rows.end() && !best->report.has_finding() ? &*best : nullptr,
                            row.report.metrics.peak_footprint};
        }
    }
    return std::nullopt;
}

Comparison study(const CompareRequest& request, const Listener& listener) {
    Experiment experiment(request.source, request.conditions, listener);
    std::vector<Candidate> candidates = choose_candidates(request.strategies, experiment.exact_strategy(),
                                                          experiment.driver && experiment.driver->identity().has_pools);
    if (auto plan = request.wants_plan ? plan_candidate(experiment, request.conditions.jobs, listener) : std::nullopt) {
        candidates.push_back(std::move(*plan));
    }
    std::vector<Row> rows;
    for (RowOrObstacle& outcome : run_candidates(experiment, candidates, request, listener)) {
        if (Row* row = std::get_if<Row>(&outcome)) {
            experiment.warn_of_idle_settings(row->report.strategy, experiment.options.device.capacity);
            experiment.warn_of_doubts(row->report);
            rows.push_back(std::move(*row));
        } else {
            experiment.warn({"a strategy is left out: " + std::get<std::string>(outcome)});
        }
    }
    rank(rows);
    return {std::move(experiment.prepared), std::move(rows)};
}

} // namespace allocsim
