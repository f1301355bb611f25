#include "traces/base/short_paths.hpp"

#include "traces/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

namespace allocsim {
namespace {

using PathParts = std::vector<std::string>;

constexpr std::size_t kLongestPath = 4096;
constexpr std::string_view kSlashes = "/\\";
/// Its name ends in the user's.
constexpr std::string_view kInductorFolder = "torchinductor_";

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_one_of(std::string_view text, std::size_t at, std::string_view set) {
    return at < text.size() && set.find(text[at]) != std::string_view::npos;
}

/// The length of `/`, `~/`, `../`, `\\` or `C:\`, if a word starts so there.
std::size_t root_length(std::string_view text, std::size_t at) {
    const std::string_view word = text.substr(at);
    const bool is_url = word.starts_with("//");
    if (is_url || (at > 0 && !is_one_of(text, at - 1, " \t\n\"'`([{<=,;:|@"))) {
        return 0;
    }
    for (const std::string_view root : {"file://", "/", "~/", "../", "..\\", "\\\\"}) {
        if (word.starts_with(root) && word.size() > root.size() && !is_one_of(word, root.size(), " \n")) {
            return root.size();
        }
    }
    return is_one_of(word, 1, ":") && is_one_of(word, 2, kSlashes) && is_ascii_letter(word[0]) ? 3 : 0;
}

bool has_extension(std::string_view path) {
    const std::string_view name = path.substr(path.find_last_of(kSlashes) + 1);
    const std::size_t dot = name.find('.', 1);
    return dot < name.size() - 1 && is_ascii_letter(name[dot + 1]);
}

/// The length of the path that the text starts with. Folders may have spaces, so it runs to the last word that has a
/// slash, unless an earlier one names a file.
std::size_t path_length(std::string_view text, std::size_t root) {
    text = text.substr(0, kLongestPath);
    text = text.substr(0, text.find_first_of(":\"`<>\t", root));
    std::size_t length = 0;
    for (std::size_t word = 0; word < text.size() && (word == 0 || root_length(text, word) == 0);) {
        const std::size_t end = std::min(text.find_first_of(" \n", word), text.size());
        if (const std::size_t slash = text.substr(word, end - word).find_last_of(kSlashes);
            slash != std::string_view::npos) {
            length = std::min(end, text.find_first_of("()[],;'", word + slash));
            if (has_extension(text.substr(0, length))) {
                break;
            }
        }
        if (end == word || is_one_of(text, end - 1, ",;")) {
            break;
        }
        word = end + 1;
    }
    return std::max(length, root);
}

/// Calls `visit(start, path)`, from left to right.
template <class Visit>
void for_each_path(std::string_view text, Visit visit) {
    if (text.find_first_of(kSlashes) == std::string_view::npos) {
        return;
    }
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t root = root_length(text, at);
        const std::size_t length = root > 0 ? path_length(text.substr(at), root) : 1;
        if (root > 0) {
            visit(at, text.substr(at, length));
        }
        at += length;
    }
}

PathParts parts_of_path(std::string path) {
    std::ranges::replace(path, '\\', '/');
    std::ranges::replace(path, '\n', ' '); // A paragraph may have been wrapped there.
    PathParts parts;
    for (const std::string_view part : split_at(path, '/')) {
        if (!part.empty() && part != "." && part != ".." && !part.ends_with(':')) {
            parts.emplace_back(part);
        }
    }
    return parts;
}

/// The number of parts up to the end of a home folder, if there is one.
std::size_t home_length(const PathParts& parts) {
    if (!parts.empty() && (parts[0] == "root" || parts[0] == "~")) {
        return 1;
    }
    const auto homes = std::ranges::find_if(parts, [](const std::string& part) {
        const std::string lower = to_lower(part.substr(0, part.find_last_not_of("0123456789") + 1));
        return lower == "home" || lower == "homes" || lower == "users";
    });
    const auto position = static_cast<std::size_t>(homes - parts.begin());
    return position + 1 < parts.size() && (position + 2 < parts.size() || !has_extension(parts.back())) ? position + 2
                                                                                                        : 0;
}

/// From the folder that shows it to be Python's, a package's or PyTorch's; empty for any other file.
PathParts library_path(const PathParts& parts) {
    const auto from_last = [&](auto is_start) {
        for (std::size_t index = parts.size(); index > 1; --index) {
            if (is_start(parts[index - 2], parts[index - 1])) {
                return PathParts(parts.begin() + static_cast<std::ptrdiff_t>(index - 2), parts.end());
            }
        }
        return PathParts{};
    };
    using Part = std::string_view;
    const std::array candidates{
        from_last([](Part part, Part /*next*/) { return part == "site-packages" || part == "dist-packages"; }),
        from_last([](Part part, Part next) {
            return part == "Lib" || ((part == "lib" || part == "lib64") && next.starts_with("python"));
        }),
        from_last([](Part part, Part /*next*/) { return part.starts_with(kInductorFolder); }),
        from_last([](Part part, Part /*next*/) { return part == "torch"; })};
    const auto* found = std::ranges::find_if_not(candidates, &PathParts::empty);
    PathParts path = found != candidates.end() ? *found : PathParts{};
    if (!path.empty() && path[0].starts_with(kInductorFolder)) {
        path[0] = kInductorFolder;
    }
    return path;
}

std::string last_parts(const PathParts& parts, std::size_t count) {
    return fmt::to_string(fmt::join(std::span(parts).last(std::min(count, parts.size())), "/"));
}

template <class Range>
std::size_t shared_length(const Range& first, const Range& second) {
    return static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
}

/// For each of some files of one name, the number of last parts that tell it from the others.
std::map<PathParts, std::size_t> telling_lengths(const std::set<PathParts>& files) {
    // The folders that all of them share tell nothing.
    const std::size_t shared = std::min(shared_length(*files.begin(), *files.rbegin()), files.begin()->size() - 1);
    std::vector<PathParts> reversed;
    reversed.reserve(files.size());
    for (const PathParts& file : files) {
        reversed.emplace_back(file.rbegin(), file.rend());
    }
    std::ranges::sort(reversed);
    std::map<PathParts, std::size_t> lengths;
    for (std::size_t index = 0; index < reversed.size(); ++index) {
        const PathParts& file = reversed[index];
        const std::size_t alike = std::max(index > 0 ? shared_length(file, reversed[index - 1]) : 0,
                                           index + 1 < reversed.size() ? shared_length(file, reversed[index + 1]) : 0);
        lengths[PathParts(file.rbegin(), file.rend())] =
            std::max<std::size_t>(1, std::min(alike + 1, file.size() - shared));
    }
    return lengths;
}

/// Without an extension it may be no file at all, like an operator called `/encoder/layer1/Conv`.
bool is_surely_a_file(std::string_view path, std::string_view after) {
    return has_extension(path) || after.starts_with(" (") ||
           (after.starts_with(':') && is_one_of(after, 1, "0123456789"));
}

} // namespace

ShortPaths::ShortPaths(std::span<const std::string_view> texts) {
    std::map<std::string_view, bool> are_files;
    for (const std::string_view text : texts) {
        for_each_path(text, [&](std::size_t at, std::string_view path) {
            bool& is_file = are_files[path];
            is_file = is_file || is_surely_a_file(path, text.substr(at + path.size()));
        });
    }
    std::map<std::string, std::set<PathParts>> by_name;
    std::map<PathParts, std::vector<std::string_view>> spellings;
    for (const auto& [path, is_file] : are_files) {
        PathParts parts = parts_of_path(std::string(path));
        const std::size_t home = home_length(parts);
        parts.erase(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(home));
        if (const PathParts library = library_path(parts); !library.empty()) {
            shortened_.emplace(path, last_parts(library, library.size()));
        } else if (is_file && !parts.empty()) {
            by_name[parts.back()].insert(parts);
            spellings[parts].push_back(path);
        } else if (home > 0) {
            shortened_.emplace(path, "~/" + last_parts(parts, parts.size()));
        }
    }
    for (const auto& [name, files] : by_name) {
        for (const auto& [file, length] : telling_lengths(files)) {
            for (const std::string_view path : spellings[file]) {
                shortened_.emplace(path, last_parts(file, length));
            }
        }
    }
}

std::string ShortPaths::in(std::string_view text) const {
    std::string result;
    std::size_t done = 0;
    for_each_path(text, [&](std::size_t at, std::string_view path) {
        if (const auto found = shortened_.find(path); found != shortened_.end()) {
            result.append(text.substr(done, at - done)).append(found->second);
            done = at + path.size();
        }
    });
    return result.append(text.substr(done));
}

} // namespace allocsim
