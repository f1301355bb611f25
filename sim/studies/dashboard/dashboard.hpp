#pragma once

#include "sim/studies/check/judge.hpp"
#include "sim/studies/results/dates.hpp"

namespace allocsim {

struct SkippedFile {
    std::string file;
    std::string reason;
};

/// The results of many sweeps.
struct ResultHistory {
    /// Oldest first, and never empty.
    std::vector<StoredResults> sweeps;
    /// By name.
    std::vector<SkippedFile> skipped;
};

/// One row through all sweeps. It points into the history.
struct Trend {
    struct Point {
        std::size_t sweep = 0;
        /// Against the sweep before, as `check` judges. In the first sweep every row is new.
        Judgement judgement;
        /// The earlier sweep that it is judged against instead, if the row has had no figures since.
        std::optional<std::size_t> last_ran{};
    };

    RowKey key;
    /// For each sweep that has the row, or that is the first to lack it.
    std::vector<Point> points;
};

struct DashboardRequest {
    /// The files directly in it are read, but for hidden ones and the page, which may lie there.
    std::string folder;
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
