#include "sim/studies/dashboard/result_history.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_file.hpp"
#include "traces/io/output.hpp"
#include "traces/io/text/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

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

/// Its first characters, without spaces or the zeros that a crash leaves. Empty if it cannot be read.
std::string opening_of(const fs::path& path) {
    constexpr std::size_t kLength = 512;
    try {
        Input input(open_source(path.string(), {}));
        decode_text(input);
        input.extend_to(kLength);
        std::string opening(input.window().substr(0, kLength));
        std::erase_if(opening, [](char c) { return c == '\0' || trim({&c, 1}).empty(); });
        return opening;
    } catch (const InputError&) {
        return {};
    }
}

/// Whether a file that is no JSON object may be what is left of results, by its name or by how it begins.
bool may_be_damaged_results(const fs::path& path) {
    const fs::path extension = fs::path(without_compression_suffix(to_lower(path.filename().string()))).extension();
    const std::string opening = opening_of(path);
    if (extension == ".json") {
        return !opening.starts_with('[');
    }
    const std::string usual = fmt::format(R"({{"format":"{}")", kResultsFormat);
    return opening.empty() ? extension.empty() : opening.starts_with(usual) || usual.starts_with(opening);
}

/// Empty for a file of another kind.
std::optional<Results> results_in(const fs::path& path) {
    std::optional<JsonFile> file;
    try {
        file.emplace(path.string());
    } catch (const InputError& error) {
        if (may_be_damaged_results(path)) {
            throw InputError(fmt::format("{}; if these were results, restore them or sweep that commit again, and "
                                         "otherwise take the file out of the folder",
                                         error.what()));
        }
        return std::nullopt;
    }
    return holds_results(*file) ? std::optional{read_results(*file)} : std::nullopt;
}

/// Shards may lie beside the sweep that was merged from them.
void refuse_unmerged(const std::string& folder, const StoredResults& shard, std::span<const StoredResults> sweeps) {
    const auto is_its_whole = [&](const StoredResults& sweep) {
        return sweep.results.label == shard.results.label && sweep.results.date == shard.results.date;
    };
    if (!(shard.results.label.empty() && shard.results.date.empty()) && std::ranges::none_of(sweeps, is_its_whole)) {
        throw InputError(printable((fs::path(folder) / shard.file).string()) +
                         ": this is only a shard of a sweep that is not there; join the shards with allocsim merge");
    }
}

} // namespace

ResultHistory read_history(const std::string& folder, const std::string& page) {
    ResultHistory history;
    std::vector<StoredResults> shards;
    for (const fs::path& path : visible_entries(folder)) {
        const std::string name = path.filename().string();
        std::error_code ignored;
        if (fs::is_directory(path, ignored) || fs::is_other(path, ignored)) {
            history.skipped.push_back({name, fs::is_other(path, ignored)
                                                 ? "it is not a file"
                                                 : "it is a folder, and those are not searched"});
        } else if (std::optional<Results> results = results_in(path); !results) {
            if (!fs::equivalent(path, page, ignored)) {
                history.skipped.push_back({name, "it is not the results of a sweep"});
            }
        } else if (results->shard) {
            history.skipped.push_back(
                {name, fmt::format("it is only shard {} of a sweep; join the shards with allocsim merge",
                                   results->shard->shard.text())});
            shards.push_back({name, std::move(*results)});
        } else {
            history.sweeps.push_back({name, std::move(*results)});
        }
    }
    for (const StoredResults& shard : shards) {
        refuse_unmerged(folder, shard, history.sweeps);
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
    history.places = places_of(history.sweeps);
    return history;
}

} // namespace allocsim
