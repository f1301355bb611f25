#include "traces/formats/bundled_files.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <set>

namespace allocsim {
namespace {

/// Where `torch.save` puts its object, in a folder of its own.
constexpr std::string_view kTorchPickle = "/data.pkl";

/// What a rank is called: the last `count` parts of its file's path, without the usual endings.
std::string rank_name(std::string_view path, std::size_t count) {
    if (path.ends_with(kTorchPickle)) {
        // The folder is `archive` or the name that the file once had, so its present name is better.
        path.remove_suffix(kTorchPickle.size());
        path = path.substr(0, path.rfind('/'));
    }
    std::vector<std::string_view> parts = split_at(path, '/');
    std::erase(parts, ".");
    std::string name;
    for (const std::string_view part : std::span(parts).last(std::min(count, parts.size()))) {
        name.append(name.empty() ? "" : "/").append(part);
    }
    constexpr auto kEndings = std::to_array<std::string_view>(
        {".gz", ".zst", ".xz", ".bz2", ".pickle", ".pkl", ".pt", ".pth", ".json", ".jsonl", ".atb", ".csv", ".html"});
    for (const std::string_view ending : kEndings) {
        name.resize(name.size() - (name.size() > ending.size() && name.ends_with(ending) ? ending.size() : 0));
    }
    return name;
}

/// With as few folders as tell them apart.
void name_by_files(std::vector<RankRecording>& ranks) {
    constexpr std::size_t kMostNameParts = 8;
    const auto distinct_names = [&](std::size_t count) {
        std::set<std::string> names;
        for (const RankRecording& rank : ranks) {
            names.insert(rank_name(rank.name, count));
        }
        return names.size();
    };
    std::size_t count = 1;
    while (distinct_names(count) < distinct_names(kMostNameParts)) {
        ++count;
    }
    for (RankRecording& rank : ranks) {
        rank.name = rank_name(rank.name, count);
    }
}

/// Hidden files, and the notes that `torch.save` keeps beside its pickle.
bool is_clutter(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with('.') || name == "version" || name == "byteorder" || name == "serialization_id";
}

} // namespace

void BundledFiles::add(const std::string& path, Recording recording) {
    if (!recording.traces.empty()) {
        ranks_.push_back({path, std::move(recording)});
    } else if (!is_clutter(path)) {
        others_.push_back(path);
    }
}

Recording BundledFiles::join(const ReadOptions& options) && {
    if (ranks_.empty()) {
        throw InputError("the archive holds no trace; unpack it, and give one of its files to see why that is none");
    }
    name_by_files(ranks_);
    // An archive's order is the folder's, which differs from run to run.
    std::ranges::stable_sort(ranks_, {},
                             [](const RankRecording& rank) { return std::pair{rank.name.size(), rank.name}; });
    Recording recording = join_ranks(std::move(ranks_), options);
    if (!others_.empty()) {
        constexpr std::size_t kMostNamed = 5;
        std::ranges::sort(others_);
        std::string warning = "passed over " + count_of(others_.size(), "file") + " in the archive with no trace:";
        for (const std::string& name : std::span(others_).first(std::min(others_.size(), kMostNamed))) {
            warning.append(" ").append(in_quotes(name));
        }
        for (LoadedTrace& loaded : recording.traces) {
            loaded.warnings.push_back(warning);
        }
    }
    return recording;
}

} // namespace allocsim
