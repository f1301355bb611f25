#include "sim/studies/dashboard/dashboard.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace allocsim {
namespace {

using PointsByKey = std::map<RowKey, Trend::Point>;

bool has_figures(const ResultRow* row) { return row != nullptr && row->has_run(); }

PointsByKey judge_against(const ResultHistory& history, std::size_t sweep, std::size_t earlier) {
    const Results& results = history.sweeps[sweep].results;
    PointsByKey points;
    for (const Judgement& judgement : judge_all(history.sweeps[earlier].results, results, results.tolerances)) {
        points[judgement.key()] = {sweep, judgement, earlier};
    }
    return points;
}

/// Where several sweeps may be the one before, only what is worse than all of them is a regression.
PointsByKey judge_sweep(const ResultHistory& history, std::size_t sweep) {
    const SweepPlace& place = history.places[sweep];
    PointsByKey points;
    if (place.nearest == place.end) {
        for (const ResultRow& row : history.sweeps[sweep].results.rows) {
            points[row.key] = {sweep, {nullptr, &row, Standing::New}};
        }
        return points;
    }
    const auto regresses = [](const auto& entry) { return is_regression(entry.second.judgement.standing); };
    points = judge_against(history, sweep, place.end - 1);
    for (std::size_t earlier = place.end - 1; earlier-- > place.nearest && std::ranges::any_of(points, regresses);) {
        PointsByKey others = judge_against(history, sweep, earlier);
        std::erase_if(points, [&](const auto& entry) { return regresses(entry) && !others.contains(entry.first); });
        for (auto& entry : points) {
            if (const auto other = others.find(entry.first); regresses(entry) && !regresses(*other)) {
                entry.second = std::move(other->second);
            }
        }
    }
    return points;
}

/// Those of a row's points that have figures, and are known to be earlier than a sweep.
std::vector<const Trend::Point*> earlier_figures(const std::vector<Trend::Point>& points, const SweepPlace& place) {
    std::vector<const Trend::Point*> earlier;
    for (const Trend::Point& point : points) {
        if (place.follows(point.sweep) && has_figures(point.judgement.after)) {
            earlier.push_back(&point);
        }
    }
    return earlier;
}

/// Or else a regression that arrives while a row is broken or away would be missed, and an old failure would be new.
void judge_across_gap(const ResultHistory& history, Trend::Point& point, const std::vector<Trend::Point>& points) {
    if (has_figures(point.judgement.before) || !has_figures(point.judgement.after)) {
        return;
    }
    const auto earlier = earlier_figures(points, history.places[point.sweep]);
    if (earlier.empty()) {
        return;
    }
    const Trend::Point& last = *earlier.back();
    Judgement judgement =
        judge(last.judgement.after, point.judgement.after, history.sweeps[point.sweep].results.tolerances);
    if (is_regression(judgement.standing) || is_regression(point.judgement.standing)) {
        point = {point.sweep, std::move(judgement), last.sweep, true};
    }
}

bool shows_growth(const Judgement& judgement) {
    return std::ranges::any_of(judgement.changes,
                               [](const Change& change) { return change.after > change.before && change.is_worse(); });
}

/// Whether a baseline that takes every gain, and no loss, would move to this row.
bool is_new_best(const ResultRow& best, const ResultRow& row, const Tolerances& tolerances) {
    const Standing standing = judge(&best, &row, tolerances).standing;
    return standing == Standing::Tolerated ? row.value(metric::kPeakFootprint) < best.value(metric::kPeakFootprint)
                                           : !is_regression(standing);
}

std::optional<Trend::Point> lasting_growth_of(const ResultHistory& history, const std::vector<Trend::Point>& points) {
    const Trend::Point& latest = points.back();
    const auto earlier = earlier_figures(points, history.places[latest.sweep]);
    if (latest.sweep + 1 < history.sweeps.size() || !has_figures(latest.judgement.after) || earlier.empty()) {
        return std::nullopt;
    }
    const Tolerances& tolerances = history.sweeps.back().results.tolerances;
    const Trend::Point* best = earlier.front();
    for (const Trend::Point* point : earlier) {
        best = is_new_best(*best->judgement.after, *point->judgement.after, tolerances) ? point : best;
    }
    const auto since_best = [&](const Trend::Point& point) {
        return judge(best->judgement.after, point.judgement.after, tolerances);
    };
    const bool is_all_new = is_regression(latest.judgement.standing) && !shows_growth(since_best(*earlier.back()));
    if (is_all_new || !shows_growth(since_best(latest))) {
        return std::nullopt;
    }
    return Trend::Point{latest.sweep, since_best(latest), best->sweep};
}

std::vector<Trend> trends_of(const ResultHistory& history) {
    std::map<RowKey, std::vector<Trend::Point>> by_key;
    for (std::size_t sweep = 0; sweep < history.sweeps.size(); ++sweep) {
        for (auto& [key, point] : judge_sweep(history, sweep)) {
            std::vector<Trend::Point>& points = by_key[key];
            judge_across_gap(history, point, points);
            points.push_back(std::move(point));
        }
    }
    std::vector<Trend> trends;
    trends.reserve(by_key.size());
    for (auto& [key, points] : by_key) {
        std::optional<Trend::Point> growth = lasting_growth_of(history, points);
        trends.push_back({key, std::move(points), std::move(growth)});
    }
    return trends;
}

void warn_of_gaps(const ResultHistory& history, const Listener& listener) {
    for (const auto& [file, reason] : history.skipped) {
        listener.warn({fmt::format("{} is left out: {}", printable(file), reason)});
    }
    const auto& places = history.places;
    if (const auto first = std::ranges::find(places, false, &SweepPlace::is_certain); first != places.end()) {
        const auto count = static_cast<std::size_t>(std::ranges::count(places, false, &SweepPlace::is_certain));
        listener.warn({fmt::format("the order is not known for {}, such as {}, whose date is missing or shared; a "
                                   "sweep is judged only against those that are known to be earlier",
                                   count_of(count, "sweep"),
                                   printable(history.sweeps[static_cast<std::size_t>(first - places.begin())].file)),
                       Hint::GiveDate});
    }
}

} // namespace

Dashboard study(const DashboardRequest& request, const Listener& listener) {
    auto history = std::make_unique<const ResultHistory>(read_history(request.folder, request.page));
    warn_of_gaps(*history, listener);
    std::vector<Trend> trends = trends_of(*history);
    std::vector<std::uint64_t> regressions(history->sweeps.size());
    for (const Trend& trend : trends) {
        for (const Trend::Point& point : trend.points) {
            regressions[point.sweep] += is_regression(point.judgement.standing) ? 1U : 0U;
        }
    }
    return {std::move(history), std::move(trends), std::move(regressions)};
}

} // namespace allocsim
