#include "sim/studies/sweep/sweep.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/studies/shared/experiment.hpp"
#include "sim/studies/sweep/staged_work.hpp"

#include <fmt/format.h>

#include <atomic>
#include <mutex>

namespace allocsim {
namespace {

Figures figures_of(const PreparedTrace& prepared, const Report& report) {
    Figures figures{};
    std::ranges::transform(kMetrics, figures.begin(),
                           [&](const MetricInfo& info) { return info.of({prepared, report}); });
    return figures;
}

void record(ResultRow& row, const PreparedTrace& prepared, const Report& report) {
    const Metrics& metrics = report.metrics;
    row.figures = figures_of(prepared, report);
    row.spread = report.spread;
    row.device = prepared.trace().header.device;
    row.inclusive_upper = prepared.trace().header.inclusive_upper;
    row.requests = prepared.summary.count(Op::Alloc);
    row.steps = prepared.steps.steps;
    row.is_cut_off = !prepared.trace().header.cut_off.empty();
    row.events = prepared.summary.events;
    row.rejected_empty = metrics.rejected_empty;
    if (metrics.first_oom) {
        row.first_oom = {metrics.first_oom->event, std::string(kOomCauseNames.at(raw(metrics.first_oom->cause)))};
    }
    if (report.verdict && !report.verdict->listed.empty()) {
        const Violation& first = report.verdict->listed.front();
        row.first_violation = {first.event, std::string(kViolationNames.at(raw(first.kind)))};
    }
    row.may_be_too_low = !report.fidelity && prepared.may_be_too_low();
    row.warnings = prepared.loaded.warnings;
    std::ranges::transform(prepared.notices, std::back_inserter(row.warnings), &Notice::fact);
    std::ranges::move(report.strategy.warnings(report.capacity), std::back_inserter(row.warnings));
    row.digest = fmt::format("{:016x}", metrics.digest);
}

void run_row(ResultRow& row, const PreparedTrace& prepared, const std::optional<StrategyChoice>& named) {
    const Trace& trace = prepared.trace();
    const StrategyChoice strategy =
        on_recorded_platform(prepared, named.value_or(prepared.own.value_or(StrategyChoice(kFallbackStrategy))));
    ReplayOptions options;
    options.device.capacity = at_place("capacity", [&] { return usable_capacity(trace.header, row.key.capacity); });
    if (!named && !row.key.capacity && can_replay_exactly(trace, strategy)) {
        options.course = Course::Exact;
        record(row, prepared, replay(trace, strategy, options));
        return;
    }
    record(row, prepared, Forecast(prepared, strategy, options).report(options.device.capacity));
    if (row.spread && row.spread->failed_runs > 0) {
        const Figures usual = figures_of(prepared, replay(trace, strategy, options));
        row.usual_run = usual != row.figures ? std::optional{usual} : std::nullopt;
    }
}

/// By trace, then strategy, then capacity, so that a shard needs few traces.
std::vector<ResultRow> planned_rows(const Suite& suite) {
    std::vector<ResultRow> rows;
    for (const SuiteTrace& trace : suite.traces) {
        for (const SuiteStrategy& strategy : suite.strategies) {
            for (const std::optional<Bytes> capacity : suite.capacities) {
                rows.push_back({{trace.name, strategy.name, capacity},
                                strategy.choice ? strategy.choice->spelled_out() : strategy.name});
            }
        }
    }
    return rows;
}

class Sweeper {
public:
    /// It fills the planned rows from `begin` up to `end`.
    Sweeper(const Suite& suite, std::span<ResultRow> rows, std::size_t begin, std::size_t end)
        : suite_(suite), rows_(rows), total_(end - begin) {
        const std::size_t per_trace = suite.strategies.size() * suite.capacities.size();
        for (std::size_t row = begin; row < end; row += counts_.back()) {
            groups_.push_back({&suite.traces[row / per_trace], row});
            counts_.push_back(std::min(per_trace - row % per_trace, end - row));
        }
    }

    void run(std::size_t jobs, const Progress& progress) {
        std::atomic<std::size_t> done = 0;
        run_staged(counts_, jobs,
                   {.open = [&](std::size_t group) { read(groups_[group]); },
                    .run =
                        [&](std::size_t group, std::size_t task) {
                            fill(groups_[group], groups_[group].first_row + task);
                            if (progress) {
                                progress(++done, total_);
                            }
                        },
                    .close = [&](std::size_t group) { groups_[group].gpus.clear(); }});
    }

private:
    /// The rows of one trace.
    struct Group {
        const SuiteTrace* trace = nullptr;
        std::size_t first_row = 0;
        /// Empty if the trace is bad.
        std::vector<PreparedTrace> gpus{};
        std::string error{};
    };

    static void read(Group& group) {
        try {
            for (LoadedTrace& loaded :
                 TraceSource{group.trace->path, {.inclusive_upper = group.trace->inclusive_upper}}.load_every_gpu({})) {
                group.gpus.emplace_back(std::move(loaded), Preparation{}, Listener{}).ready_predictions();
            }
        } catch (const InputError& error) {
            group.gpus.clear();
            group.error = error.what();
        }
    }

    void fill(const Group& group, std::size_t position) {
        ResultRow& row = rows_[position];
        if (group.gpus.empty()) {
            row.error = group.error;
            return;
        }
        const std::optional<StrategyChoice>& strategy =
            suite_.strategies[position / suite_.capacities.size() % suite_.strategies.size()].choice;
        const auto turn =
            !strategy || strategy->info().is_thread_safe ? std::unique_lock<std::mutex>() : std::unique_lock(unsafe_);
        try {
            std::vector<ResultRow> gpus(group.gpus.size(), row);
            for (std::size_t index = 0; index < gpus.size(); ++index) {
                run_row(gpus[index], group.gpus[index], strategy);
            }
            row = gpus.front();
            row.other_gpus.assign(gpus.begin() + 1, gpus.end());

        } catch (const InputError& error) {
            row.error = error.what();
        } catch (const StrategyFault& fault) {
            row.error = std::string("the plugin broke a rule of its interface (misuse): ") + fault.what();
        }
    }

    const Suite& suite_;
    std::span<ResultRow> rows_;
    std::size_t total_;
    std::vector<Group> groups_;
    std::vector<std::size_t> counts_;
    /// Held by a plugin that is not safe for threads.
    std::mutex unsafe_;
};

} // namespace

Results study(const SweepRequest& request, const Listener& listener) {
    const auto& [suite, label, date, shard, jobs] = request;
    std::vector<ResultRow> rows = planned_rows(suite);
    const std::size_t begin = shard.value_or(Shard{}).begin(rows.size());
    const std::size_t end = shard.value_or(Shard{}).end(rows.size());
    Results results{label, date, suite.tolerances};
    if (shard) {
        results.shard = {*shard, sweep_fingerprint(rows)};
    }
    Sweeper(suite, rows, begin, end).run(jobs, listener.begin("sweeping"));
    std::ranges::move(std::span(rows).subspan(begin, end - begin), std::back_inserter(results.rows));
    return results;
}

std::string sweep_fingerprint(std::span<const ResultRow> rows) {
    std::vector<std::string> words;
    for (const ResultRow& row : rows) {
        const RowKey& key = row.key;
        words.insert(words.end(),
                     {key.trace, key.strategy, std::to_string(raw(key.capacity.value_or(0_B))), row.spelled_out});
    }
    return fingerprint(words);
}

} // namespace allocsim
