#include "sim/studies/compare/compare.hpp"

#include <tuple>

namespace allocsim {
namespace {

void add_usual_alternatives(std::vector<Candidate>& candidates, const StrategyChoice& recorded) {
    const StrategyInfo& info = recorded.info();
    for (const std::string_view alternative : info.usual_alternatives) {
        StrategyChoice choice = StrategyChoice(info, info.name).with(alternative);
        for (const std::string_view item : spec_items(recorded.as_written())) {
            if (std::ranges::count(info.inherited_keys, spec_key(item)) > 0) {
                choice = choice.with(item);
            }
        }
        if (choice.spelled_out() != recorded.spelled_out()) {
            candidates.push_back({choice, Role::Alternative});
        }
    }
}

bool is_ranked(const Row& row) {
    return row.report.strategy.info().is_ranked && row.role != Role::Recording && !row.is_reference;
}

} // namespace

std::string name_of(const Row& row) {
    if (row.role == Role::Recording) {
        return "the recording";
    }
    return printable(row.report.strategy.as_written()) + (row.role == Role::Cold ? " (as recorded, cold)" : "");
}

std::vector<Candidate> choose_candidates(const std::vector<StrategyChoice>& named,
                                         const std::optional<StrategyChoice>& recorded, bool has_driver_pool) {
    std::vector<Candidate> candidates;
    const auto is_recorded = [&](const StrategyInfo& info) { return recorded && info.name == recorded->info().name; };
    if (recorded) {
        candidates = {{*recorded, Role::Recording, !named.empty()}, {*recorded, Role::Cold, !named.empty()}};
    }
    for (const StrategyChoice& choice : named) {
        candidates.push_back({choice, is_recorded(choice.info()) ? Role::Alternative : Role::Other});
    }
    if (!named.empty()) {
        return candidates;
    }
    if (recorded) {
        add_usual_alternatives(candidates, *recorded);
    }
    for (const StrategyInfo& info : built_in_strategies()) {
        if (!is_recorded(info)) {
            candidates.push_back({StrategyChoice(info, info.name)});
        }
    }
    for (const StrategyInfo& info : has_driver_pool ? gpu_strategies() : std::span<const StrategyInfo>{}) {
        candidates.push_back({StrategyChoice(info, info.name)});
    }
    return candidates;
}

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

} // namespace allocsim
