#include "sim/studies/dashboard/result_history.hpp"

#include "sim/studies/shared/json_file.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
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
std::variant<regress::Results, std::string> read_entry(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
        return fs::is_directory(path, ignored) ? "it is a folder, and those are not searched" : "it is not a file";
    }
    std::optional<regress::JsonFile> file;
    try {
        file.emplace(path.string());
    } catch (const InputError& error) {
        std::string_view cause = error.what();
        if (const std::string name = printable(path.string()); cause.starts_with(name)) {
            cause.remove_prefix(std::min(cause.find_first_not_of(":, ", name.size()), cause.size()));
        }
        return std::string(without_compression_suffix(path.string()).ends_with(".json") ? cause : kNoResults);
    }
    if (!regress::holds_results(*file)) {
        return std::string(kNoResults);
    }
    regress::Results results = regress::read_results(*file);
    if (results.shard) {
        return fmt::format("it is only shard {} of a sweep; join the shards with allocsim merge",
                           results.shard->shard.text());
    }
    return results;
}

/// Or else a regression that arrives while a row is broken or away would be missed, and an old failure would be new.
void judge_across_gap(Trend::Point& point, std::span<const Trend::Point> earlier,
                      const regress::Tolerances& tolerances) {
    const auto has_figures = [](const regress::ResultRow* row) { return row != nullptr && row->has_run(); };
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
    regress::Judgement judgement = regress::judge(last.judgement.after, point.judgement.after, tolerances);
    if (regress::is_regression(judgement.standing) || regress::is_regression(point.judgement.standing)) {
        point = {point.sweep, std::move(judgement), last.sweep};
    }
}

} // namespace

ResultHistory read_history(const std::string& folder, const std::string& page) {
    ResultHistory history;
    for (const fs::path& path : visible_entries(folder)) {
        std::variant<regress::Results, std::string> entry = read_entry(path);
        if (auto* const results = std::get_if<regress::Results>(&entry)) {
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
        throw InputError(fmt::format("{}: {}; add some with allocsim sweep SUITE --label COMMIT --date DATE -o {}",
                                     printable(folder), others,
                                     printable((fs::path(folder) / "COMMIT.json").string())));
    }
    regress::sort_history(history.sweeps);
    return history;
}

std::vector<Trend> trends_of(const ResultHistory& history) {
    std::map<regress::RowKey, std::vector<Trend::Point>> by_key;
    for (const regress::ResultRow& row : history.sweeps.front().results.rows) {
        by_key[row.key].push_back({0, {nullptr, &row, regress::Standing::New}});
    }
    for (std::size_t sweep = 1; sweep < history.sweeps.size(); ++sweep) {
        for (const regress::Judgement& judgement :
             regress::judge_all(history.sweeps[sweep - 1].results, history.sweeps[sweep].results)) {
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

} // namespace allocsim
