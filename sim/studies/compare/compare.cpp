#include "sim/studies/compare/compare.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/engine/parallel.hpp"
#include "sim/studies/audit/auditor.hpp"
#include "sim/studies/compare/candidates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

namespace allocsim {
namespace {

bool is_ranked(const Row& row) {
    return row.report.strategy.info().is_ranked && row.role != Role::Recording && !row.is_reference;
}

/// Ranks the recorded allocator's settings above other allocators, which its user cannot choose. Then it goes by
/// violations, corrupted blocks and leaks, failed requests, the highest footprint and driver time. It orders by role
/// and then by rank.
void rank(std::vector<Row>& rows) {
    std::ranges::stable_sort(rows, {}, [](const Row& row) {
        const Report& report = row.report;
        return std::tuple{!is_ranked(row),
                          row.role == Role::Other,
                          report.faults(),
                          report.metrics.unmet_requests(),
                          report.is_overruled,
                          report.highest_footprint(),
                          !report.traits.has_segments,
                          report.metrics.driver_time};
    });

    for (std::size_t index = 0; index < rows.size() && is_ranked(rows[index]); ++index) {
        rows[index].rank = index + 1;
    }
    std::ranges::stable_sort(rows, {}, &Row::role);
}

Report report_of(const PreparedTrace& prepared, const Candidate& candidate, ReplayOptions options,
                 RunObserver& progress) {
    if (candidate.role != Role::Recording) {
        return Forecast(prepared, on_recorded_platform(prepared, candidate.strategy), options)
            .report(options.device.capacity, {&progress});
    }
    options.course = Course::Exact;
    options.device.capacity = usable_capacity(prepared.trace().header, std::nullopt);
    return replay(prepared.trace(), candidate.strategy, options, {&progress});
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
        if (request.wants_pictures) {
            options.picture = PageBudget::for_each_of(candidates.size());
        }
        try {
            Report report = report_of(experiment.prepared, candidate, options, progress);
            audit_recovery(experiment, report);
            outcomes[index] = Row{std::move(report), candidate.role, candidate.is_reference, candidate.plan};
        } catch (const InputError& error) {
            outcomes[index] = error.what();
        }
    };
    const auto is_unsafe = [](const Candidate& candidate) { return !candidate.strategy.info().is_thread_safe; };
    // A real heap has room for one run at a time.
    const bool is_serial = experiment.driver || std::ranges::count_if(candidates, is_unsafe) > 1;
    parallel_for(candidates.size(), is_serial ? 1 : request.conditions.jobs, run_candidate);
    return outcomes;
}

/// References and a plan alone are no comparison.
void require_a_start(std::span<const Candidate> candidates, std::span<const RowOrObstacle> outcomes) {
    std::vector<std::string_view> reasons;
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
        if (const auto* reason = std::get_if<std::string>(&outcomes[index])) {
            reasons.emplace_back(*reason);
        } else if (!candidates[index].is_reference && !candidates[index].plan) {
            return;
        }
    }
    throw InputError(
        fmt::format("{}{}", reasons.size() > 1 ? "no strategy can start:\n  " : "", fmt::join(reasons, "\n  ")));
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
    experiment.prepared.ready_predictions();
    const std::optional<StrategyChoice> own =
        experiment.trace().header.start ? std::optional{experiment.default_strategy()} : std::nullopt;
    const bool has_exact = own && can_replay_exactly(experiment.trace(), *own);
    std::vector<Candidate> candidates = choose_candidates(request.strategies, has_exact ? own : std::nullopt,
                                                          experiment.driver && experiment.driver->identity().has_pools);
    if (auto plan = request.wants_plan ? plan_candidate(experiment, request.conditions.jobs, listener) : std::nullopt) {
        candidates.push_back(std::move(*plan));
    }
    std::vector<RowOrObstacle> outcomes = run_candidates(experiment, candidates, request, listener);
    require_a_start(candidates, outcomes);
    std::vector<Row> rows;
    std::vector<NotStarted> not_started;
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
        if (Row* row = std::get_if<Row>(&outcomes[index])) {
            experiment.warn_of_idle_settings(row->report.strategy, experiment.options.device.capacity);
            experiment.warn_of_doubts(row->report);
            rows.push_back(std::move(*row));
            continue;
        }
        const std::string& reason = std::get<std::string>(outcomes[index]);
        experiment.warn({"a strategy is left out: " + reason});
        // Nobody misses a default that does not suit the device.
        if (!request.strategies.empty()) {
            not_started.push_back({candidates[index].strategy, reason});
        }
    }
    rank(rows);
    if (request.wants_latency) {
        std::vector<Report*> reports;
        std::ranges::transform(rows, std::back_inserter(reports), [](Row& row) { return &row.report; });
        audit_latency(experiment, reports, listener);
    }
    return {std::move(experiment.prepared), std::move(rows), std::move(not_started)};
}

} // namespace allocsim
