#include "sim/studies/dashboard/dashboard.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_file.hpp"
#include "traces/io/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <variant>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNoResults = "it is not the results of a sweep";

std::vector<fs::path> visible_entries(const std::string& folder) {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (!entry->path().filename().string().starts_with('.')) {
            paths.push_back(entry->path());
        }
    }
    if (error) {
        throw InputError(fmt::format("{}: {}; give a folder with a file from allocsim sweep for each commit",
                                     printable(folder), error.message()));
    }
    std::ranges::sort(paths);
    return paths;
}

/// The results, or else why the file has none to show.
std::variant<Results, std::string> read_entry(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
        return fs::is_directory(path, ignored) ? "it is a folder, and those are not searched" : "it is not a file";
    }
    std::optional<JsonFile> file;
    try {
        file.emplace(path.string());
    } catch (const InputError& error) {
        std::string_view cause = error.what();
        if (const std::string name = printable(path.string()); cause.starts_with(name)) {
            cause.remove_prefix(std::min(cause.find_first_not_of(":, ", name.size()), cause.size()));
        }
        return std::string(without_compression_suffix(path.string()).ends_with(".json") ? cause : kNoResults);
    }
    if (!holds_results(*file)) {
        return std::string(kNoResults);
    }
    Results results = read_results(*file);
    if (results.shard) {
        return fmt::format("it is only shard {} of a sweep; join the shards with allocsim merge",
                           results.shard->shard.text());
    }
    return results;
}

/// Or else a regression that arrives while a row is broken or away would be missed, and an old failure would be new.
void judge_across_gap(Trend::Point& point, std::span<const Trend::Point> earlier, const Tolerances& tolerances) {
    const auto has_figures = [](const ResultRow* row) { return row != nullptr && row->has_run(); };
    if (has_figures(point.judgement.before) || !has_figures(point.judgement.after)) {
        return;
    }
    while (!earlier.empty() && !has_figures(earlier.back().judgement.after)) {
        earlier = earlier.first(earlier.size() - 1);
    }
    if (earlier.empty()) {
        return;
    }
    const Trend::Point& last = earlier.back();
    Judgement judgement = judge(last.judgement.after, point.judgement.after, tolerances);
    if (is_regression(judgement.standing) || is_regression(point.judgement.standing)) {
        point = {point.sweep, std::move(judgement), last.sweep};
    }
}

ResultHistory read_history(const std::string& folder, const std::string& page) {
    ResultHistory history;
    for (const fs::path& path : visible_entries(folder)) {
        std::variant<Results, std::string> entry = read_entry(path);
        if (auto* const results = std::get_if<Results>(&entry)) {
            history.sweeps.push_back({path.filename().string(), std::move(*results)});
        } else if (std::error_code missing; !fs::equivalent(path, page, missing)) {
            history.skipped.push_back({path.filename().string(), std::get<std::string>(entry)});
        }
    }
    if (history.sweeps.empty()) {
        const std::string others =
            history.skipped.empty()
                ? "the folder is empty"
                : fmt::format("no results among its {} ({}: {})", count_of(history.skipped.size(), "file"),
                              printable(history.skipped.front().file), history.skipped.front().reason);
        throw Hinted<InputError>(printable(folder) + ": " + others, Hint::AddSweeps,
                                 printable((fs::path(folder) / "COMMIT.json").string()));
    }
    sort_history(history.sweeps);
    return history;
}

std::vector<Trend> trends_of(const ResultHistory& history) {
    std::map<RowKey, std::vector<Trend::Point>> by_key;
    for (const ResultRow& row : history.sweeps.front().results.rows) {
        by_key[row.key].push_back({0, {nullptr, &row, Standing::New}});
    }
    for (std::size_t sweep = 1; sweep < history.sweeps.size(); ++sweep) {
        for (const Judgement& judgement : judge_all(history.sweeps[sweep - 1].results, history.sweeps[sweep].results,
                                                    history.sweeps[sweep].results.tolerances)) {
            std::vector<Trend::Point>& points = by_key[judgement.key()];
            Trend::Point point{sweep, judgement};
            judge_across_gap(point, points, history.sweeps[sweep].results.tolerances);
            points.push_back(std::move(point));
        }
    }
    std::vector<Trend> trends;
    trends.reserve(by_key.size());
    for (auto& [key, points] : by_key) {
        trends.push_back({key, std::move(points)});
    }
    return trends;
}

void warn_of_gaps(const ResultHistory& history, const Listener& listener) {
    for (const auto& [file, reason] : history.skipped) {
        listener.warn({fmt::format("{} is left out: {}", printable(file), reason)});
    }
    const auto is_undated = [](const StoredResults& sweep) { return !time_of(sweep.results); };
    const auto undated = static_cast<std::size_t>(std::ranges::count_if(history.sweeps, is_undated));
    if (undated > 0 && history.sweeps.size() > 1) {
        listener.warn({fmt::format("no date in {}, such as {}: those come first, by name", count_of(undated, "file"),
                                   printable(history.sweeps.front().file)),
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
