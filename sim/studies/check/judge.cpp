#include "sim/studies/check/judge.hpp"

#include "traces/model/devices.hpp"

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

void add_changes(std::vector<Change>& changes, const ResultRow& before, const ResultRow& after,
                 const Tolerances& tolerances) {
    ResultRow like_before = after;
    if (!before.requests && after.usual_run) {
        like_before.figures = *after.usual_run;
    }
    for (const MetricInfo& info : kMetrics) {
        const Metric moved = metric_of(info);
        // Both are memory that the footprint stands for.
        const bool borrows =
            (moved == metric::kBaselineBytes || moved == metric::kRecordedPeak) && !tolerances.contains(moved);
        const auto tolerance = tolerances.find(borrows ? metric::kPeakFootprint : moved);
        const bool has_tolerance = tolerance != tolerances.end();
        const bool is_known = !before.lacks.test(raw(moved)) && !after.lacks.test(raw(moved));
        const std::uint64_t old = before.value(moved);
        if (is_known && (info.judged == Judged::Always || has_tolerance) && old != like_before.value(moved)) {
            changes.push_back({moved, old, like_before.value(moved),
                               has_tolerance ? tolerance->second.allowance(old) : 0, &before, &after});
        }
    }
}

std::optional<Mismatch::Kind> mismatch_between(const ResultRow& before, const ResultRow& after) {
    using Kind = Mismatch::Kind;
    const auto is_far_fewer = [](std::uint64_t old, std::uint64_t now) { return Uint128{now} * 3 < Uint128{old} * 2; };
    if (before.digest == after.digest && !before.requests) {
        return std::nullopt;
    }
    if (after.requests == 0U && before.requests != 0U) {
        return Kind::NoRequests;
    }
    if (after.requests && is_host(before.device) != is_host(after.device)) {
        return Kind::OtherProcessor;
    }
    if (after.is_cut_off && !before.is_cut_off) {
        return Kind::CutOff;
    }
    if (after.steps > 0 && is_far_fewer(before.steps, after.steps)) {
        return Kind::FewerSteps;
    }
    return is_far_fewer(before.events, after.events) ? std::optional{Kind::FewerEvents} : std::nullopt;
}

/// A lone GPU stands for another lone one, whatever its number. A row of release 0.1 does not name its GPU.
const ResultRow* twin_of(const ResultRow& before, const ResultRow& old_gpu, const ResultRow& after) {
    const std::vector<const ResultRow*> gpus = after.gpus();
    if (!before.requests || (before.other_gpus.empty() && after.other_gpus.empty())) {
        return std::ranges::min(gpus, {}, [&](const ResultRow* gpu) {
            return std::max(gpu->events, old_gpu.events) - std::min(gpu->events, old_gpu.events);
        });
    }
    const auto twin = std::ranges::find(gpus, old_gpu.device, &ResultRow::device);
    return twin != gpus.end() ? *twin : nullptr;
}

void compare_gpus(Judgement& judgement, const ResultRow& before, const ResultRow& after, const Tolerances& tolerances) {
    std::vector<const ResultRow*> unmatched = after.gpus();
    for (const ResultRow* old_gpu : before.gpus()) {
        const ResultRow* new_gpu = twin_of(before, *old_gpu, after);
        if (new_gpu == nullptr) {
            judgement.mismatches.push_back({Mismatch::Kind::LostGpu, old_gpu, nullptr});
            continue;
        }
        std::erase(unmatched, new_gpu);
        add_changes(judgement.changes, *old_gpu, *new_gpu, tolerances);
        if (const std::optional<Mismatch::Kind> kind = mismatch_between(*old_gpu, *new_gpu)) {
            judgement.mismatches.push_back({*kind, old_gpu, new_gpu});
        }
    }
    for (const ResultRow* new_gpu : unmatched) {
        judgement.mismatches.push_back({Mismatch::Kind::NewGpu, nullptr, new_gpu});
    }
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
    return std::ranges::any_of(row.gpus(), [](const ResultRow* gpu) {
        return gpu->failed_requests() > 0 || gpu->value(metric::kFailedInRecording) > 0 ||
               gpu->value(metric::kViolationCount) > 0;
    });
}

} // namespace

Judgement judge(const ResultRow* before, const ResultRow* after, const Tolerances& tolerances) {
    Judgement judgement{before, after};
    if (after == nullptr) {
        judgement.standing = Standing::Vanished;
    } else if (!after->has_run()) {
        judgement.standing = before != nullptr && !before->has_run() ? Standing::StillBroken : Standing::Broken;
    } else if (before != nullptr && before->has_run()) {
        compare_gpus(judgement, *before, *after, tolerances);
        judgement.standing = standing_of(judgement.changes);
    } else if (has_finding(*after)) {
        judgement.standing = Standing::Worse;
    } else {
        judgement.standing = before == nullptr ? Standing::New : Standing::Better;
        const auto is_empty = [](const ResultRow* gpu) { return gpu->requests == 0U; };
        if (const bool has_none = std::ranges::all_of(after->gpus(), is_empty); has_none || after->is_cut_off) {
            judgement.mismatches.push_back(
                {has_none ? Mismatch::Kind::NoRequests : Mismatch::Kind::CutOff, nullptr, after});
        }
    }
    if (!judgement.mismatches.empty()) {
        judgement.standing = std::min(judgement.standing, Standing::Incomparable);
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
