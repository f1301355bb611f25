#include "sim/studies/check/judge.hpp"

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

std::vector<Change> changes_between(const ResultRow& before, const ResultRow& after, const Tolerances& tolerances) {
    std::vector<Change> changes;
    for (const MetricInfo& info : kMetrics) {
        const Metric moved = metric_of(info);
        // Such bytes would be in the footprint, had the recording begun earlier.
        const bool borrows = moved == metric::kBaselineBytes && !tolerances.contains(moved);
        const auto tolerance = tolerances.find(borrows ? metric::kPeakFootprint : moved);
        const bool has_tolerance = tolerance != tolerances.end();
        const std::uint64_t old = before.value(moved);
        if ((info.judged == Judged::Always || has_tolerance) && old != after.value(moved)) {
            changes.push_back({moved, old, after.value(moved), has_tolerance ? tolerance->second.allowance(old) : 0});
        }
    }
    return changes;
}

Standing standing_of(const std::vector<Change>& changes) {
    if (std::ranges::any_of(changes, &Change::is_worse)) {
        return Standing::Worse;
    }
    if (std::ranges::any_of(changes, [](const Change& change) { return change.after > change.before; })) {
        return Standing::Tolerated;
    }
    return changes.empty() ? Standing::Same : Standing::Better;
}

bool has_finding(const ResultRow& row) {
    return row.failed_requests() > 0 || row.value(metric::kFailedInRecording) > 0 ||
           row.value(metric::kViolationCount) > 0;
}

} // namespace

Judgement judge(const ResultRow* before, const ResultRow* after, const Tolerances& tolerances) {
    Judgement judgement{before, after};
    if (after == nullptr) {
        judgement.standing = Standing::Vanished;
    } else if (!after->has_run()) {
        judgement.standing = before != nullptr && !before->has_run() ? Standing::StillBroken : Standing::Broken;
    } else if (before != nullptr && before->has_run()) {
        judgement.changes = changes_between(*before, *after, tolerances);
        judgement.standing = standing_of(judgement.changes);
    } else if (has_finding(*after)) {
        judgement.standing = Standing::Worse;
    } else {
        judgement.standing = before == nullptr ? Standing::New : Standing::Better;
    }
    return judgement;
}

std::vector<Judgement> judge_all(const Results& baseline, const Results& current, const Tolerances& tolerances) {
    std::map<RowKey, const ResultRow*> unmatched;
    for (const ResultRow& row : baseline.rows) {
        unmatched[row.key] = &row;
    }
    std::vector<Judgement> judgements;
    judgements.reserve(current.rows.size());
    for (const ResultRow& row : current.rows) {
        judgements.push_back(judge(std::exchange(unmatched[row.key], nullptr), &row, tolerances));
    }
    for (const ResultRow& row : baseline.rows) {
        if (unmatched[row.key] != nullptr) {
            judgements.push_back(judge(&row, nullptr, tolerances));
        }
    }
    return judgements;
}

} // namespace allocsim
