#pragma once

#include "sim/studies/check/judge.hpp"
#include "sim/studies/dashboard/result_history.hpp"

namespace allocsim {

/// One row through all sweeps. It points into the history.
struct Trend {
    struct Point {
        std::size_t sweep = 0;
        /// As `check` judges. Where no sweep is known to be earlier, every row is new.
        Judgement judgement;
        /// The sweep that it is judged against: the one before, unless `spans_gap`.
        std::optional<std::size_t> against{};
        /// The row has had no figures since that sweep.
        bool spans_gap = false;
    };

    RowKey key;
    /// For each sweep that has the row, or that is the first to lack it.
    std::vector<Point> points;
    /// The latest sweep against the row's best, if it grew before the last step, or by many tolerated ones.
    std::optional<Point> lasting_growth{};
};

struct DashboardRequest {
    std::string folder;
    /// It may lie in the folder.
    std::string page{};
};

struct Dashboard {
    std::unique_ptr<const ResultHistory> history;
    /// In order of their keys.
    std::vector<Trend> trends;
    /// By sweep.
    std::vector<std::uint64_t> regressions{};
};

/// Throws InputError if there are no results, or if some are damaged.
Dashboard study(const DashboardRequest& request, const Listener& listener = {});

} // namespace allocsim
