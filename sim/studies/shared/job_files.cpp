#include "sim/studies/shared/job_files.hpp"

#include "sim/analysis/explain/origins.hpp"
#include "sim/studies/shared/profile_files.hpp"
#include "traces/base/quantities.hpp"
#include "traces/formats/detect.hpp"

#include <cstring>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostJobFiles = 100'000;

bool is_folder(const std::string& path) {
    std::error_code missing;
    return path != "-" && fs::is_directory(path, missing);
}

/// Without hidden ones, and with rank2 before rank10.
std::vector<std::string> files_under(const std::string& folder) {
    std::vector<std::string> paths;
    try {
        std::set<fs::path> visited{fs::canonical(folder)};
        for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
             entry != end; ++entry) {
            std::error_code dangling;
            // Links may lead to one folder twice, or round in a circle.
            if (entry->path().filename().string().starts_with('.') ||
                (entry->is_directory(dangling) && !visited.insert(fs::canonical(entry->path())).second)) {
                entry.disable_recursion_pending();
            } else if (entry->is_regular_file(dangling) || (entry->is_symlink() && !entry->exists(dangling))) {
                paths.push_back(entry->path().string());
            }
            if (paths.size() > kMostJobFiles) {
                throw InputError(fmt::format("{}: it has more than {}, the limit; give a folder of recordings alone",
                                             input_name(folder), count_of(kMostJobFiles, "file")));
            }
        }
    } catch (const fs::filesystem_error& error) {
        throw InputError(fmt::format("{}: {}", input_name(error.path1().empty() ? folder : error.path1().string()),
                                     error.code().message()));
    }
    if (paths.empty()) {
        throw InputError(input_name(folder) + ": the folder has no file; give one that holds recordings");
    }
    std::ranges::sort(paths,
                      [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    return paths;
}

std::string ending_of(const std::string& path) {
    return fs::path(without_compression_suffix(path)).extension().string();
}

/// Logs and settings share their endings with traces, but are not numbered as ranks are.
bool is_named_like_a_rank(const std::string& path, const std::set<std::string>& endings) {
    const std::string ending = ending_of(path);
    const bool is_common =
        std::ranges::count(std::to_array<std::string_view>({"", ".json", ".jsonl", ".csv", ".txt", ".log", ".html"}),
                           ending) > 0;
    const bool is_numbered = fs::path(path).filename().string().find_first_of("0123456789") != std::string::npos;
    return ending == ".pickle" || ending == ".atb" || (endings.contains(ending) && (!is_common || is_numbered));
}

bool begins_like_a_trace(const std::string& path) {
    try {
        Input input(open_source(path, {}));
        return detect(input).is_sure;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

JobFiles::JobFiles(std::span<const TraceSource> given) {
    std::vector<JobFile> files;
    for (const TraceSource& source : given) {
        if (!is_folder(source.path)) {
            files.push_back({source});
            continue;
        }
        for (std::string& path : files_under(source.path)) {
            files.push_back({{std::move(path), source.options}, false});
        }
    }
    warnings_ = gather_profiles(files);
    for (JobFile& file : files) {
        files_.push_back({std::move(file.source), file.is_named});
    }
}

TraceSource JobFiles::only_profile(const TraceSource& given) {
    if (!is_folder(given.path)) {
        return given;
    }
    std::vector<TraceSource> profiles;
    for (const File& file : JobFiles({&given, 1}).files_) {
        if (without_compression_suffix(file.source.path).ends_with(kProfileEnding)) {
            profiles.push_back(file.source);
        }
    }
    if (profiles.size() > 1) {
        throw InputError(fmt::format("{}: the folder has {}, and this takes one; name one, such as {}", given.name(),
                                     count_of(profiles.size(), "profile"), profiles.back().name()));
    }
    return profiles.empty() ? given : profiles.front();
}

bool JobFiles::are_several(std::span<const TraceSource> given) {
    return given.size() > 1 || is_folder(given.front().path);
}

void JobFiles::attempt(std::size_t file, const std::function<void()>& read) {
    try {
        read();
    } catch (const InputError& error) {
        files_[file].failure = std::current_exception();
        std::string_view message = error.what();
        const std::string place = source(file).name() + ": ";
        message.remove_prefix(message.starts_with(place) ? place.size() : 0);
        files_[file].error = message;
    }
}

std::vector<UnreadableRank> JobFiles::settle(const Listener& listener) const {
    constexpr std::size_t kMostNamed = 5;
    std::set<std::string> endings;
    for (const File& file : files_) {
        if (!file.failure) {
            endings.insert(ending_of(file.source.path));
        }
    }
    const auto is_lost_rank = [&](const File& file) {
        return file.failure && (file.is_named || is_named_like_a_rank(file.source.path, endings) ||
                                begins_like_a_trace(file.source.path));
    };
    if (endings.empty()) {
        const auto rank = std::ranges::find_if(files_, is_lost_rank);
        std::rethrow_exception((rank != files_.end() ? *rank : files_.front()).failure);
    }
    for (const std::string& warning : warnings_) {
        listener.warn({warning});
    }
    std::vector<UnreadableRank> unreadable;
    std::vector<std::string> others;
    for (const File& file : files_) {
        if (is_lost_rank(file)) {
            unreadable.push_back({file.source.name(), file.error});
            listener.warn({fmt::format("{} is left out: {}", file.source.name(), file.error)});
        } else if (file.failure) {
            others.push_back(file.source.name());
        }
    }
    if (!others.empty()) {
        listener.warn({fmt::format("passed over {} with no trace: {}{}", count_of(others.size(), "file"),
                                   fmt::join(std::span(others).first(std::min(others.size(), kMostNamed)), ", "),
                                   others.size() > kMostNamed ? ", ..." : "")});
    }
    return unreadable;
}

Listener JobFiles::without_repeats(const Listener& listener) const {
    constexpr std::size_t kFewFiles = 4;
    if (size() <= kFewFiles) {
        return listener;
    }
    return {.warn =
                [warn = listener.warn,
                 counts = std::make_shared<std::map<std::string, std::size_t>>()](const Notice& notice) {
                    const std::size_t count = ++(*counts)[mark_family(notice.fact)];
                    if (count == 1) {
                        warn(notice);
                    } else if (count == 2 && (*counts)[""]++ == 0) {
                        warn({"a warning that further ranks repeat, perhaps with other numbers, is given only once"});
                    }
                },
            .begin = listener.begin};
}

} // namespace allocsim
