#include "sim/studies/sweep/glob.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <fnmatch.h>

#include <filesystem>
#include <set>
#include <span>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

std::vector<fs::path> entries_matching(const fs::path& folder, const std::string& pattern) {
    const fs::path listed = folder.empty() ? "." : folder;
    std::vector<fs::path> entries;
    std::error_code error;
    if (!fs::is_directory(listed, error)) {
        return entries;
    }
    for (fs::directory_iterator entry(listed, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (const fs::path name = entry->path().filename(); fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0) {
            entries.push_back(folder / name);
        }
    }
    if (error) {
        throw InputError("cannot list " + printable(listed.string()) + ": " + error.message());
    }
    return entries;
}

void add_matches(const fs::path& start, std::span<const std::string> parts, std::set<std::string>& files) {
    std::error_code missing;
    if (parts.empty()) {
        // A broken link is kept, and becomes a failed row.
        if (fs::exists(fs::symlink_status(start, missing)) && !fs::is_directory(start, missing)) {
            files.insert(start.string());
        }
    } else if (parts[0] == "**") {
        add_matches(start, parts.subspan(1), files);
        for (const fs::path& entry : entries_matching(start, "*")) {
            if (fs::is_directory(fs::symlink_status(entry, missing))) {
                add_matches(entry, parts, files);
            }
        }
    } else {
        for (const fs::path& entry :
             has_wildcard(parts[0]) ? entries_matching(start, parts[0]) : std::vector{start / parts[0]}) {
            add_matches(entry, parts.subspan(1), files);
        }
    }
}

} // namespace

bool is_glob(const std::string& path) {
    std::error_code missing;
    return has_wildcard(path) && !fs::exists(path, missing);
}

std::vector<std::string> expand_glob(const std::string& pattern) {
    std::vector<std::string> parts;
    for (const fs::path& part : fs::path(pattern)) {
        parts.push_back(part.string());
    }
    if (parts.back() == "**") {
        parts.emplace_back("*");
    }
    std::set<std::string> files;
    add_matches({}, parts, files);
    return {files.begin(), files.end()};
}

} // namespace allocsim
