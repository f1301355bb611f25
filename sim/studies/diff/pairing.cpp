#include "sim/studies/diff/pairing.hpp"

namespace allocsim::diff {
namespace {

/// Beyond this, a function's lines are not aligned.
constexpr std::size_t kMostAlignmentCells = 4'000'000;

template <class T>
struct Sides {
    T before;
    T after;
};

using Lines = std::vector<const Site*>;
/// By file and old folder.
using FolderMoves = std::map<std::pair<std::string, std::string>, std::string>;

std::string last_folders(std::string folder, std::size_t count) {
    std::ranges::replace(folder, '\\', '/');
    folder.insert(folder.begin(), '/');
    std::size_t start = folder.size() - 1;
    for (; count > 0 && start > 0; --count) {
        start = folder.rfind('/', start - 1);
    }
    return folder.substr(start);
}

/// Of the files with one name, those are the same whose paths end alike for longest.
void pair_folders(const std::string& file, Sides<std::set<std::string>>& folders, FolderMoves& moves) {
    std::size_t depth = 0;
    for (const std::string& folder : folders.before) {
        const auto slashes = std::ranges::count_if(folder, [](char c) { return c == '/' || c == '\\'; });
        depth = std::max(depth, static_cast<std::size_t>(slashes) + 1);
    }
    for (++depth; depth-- > 0 && !folders.before.empty() && !folders.after.empty();) {
        std::multimap<std::string, std::string> by_ending;
        for (const std::string& folder : folders.after) {
            by_ending.emplace(last_folders(folder, depth), folder);
        }
        std::erase_if(folders.before, [&](const std::string& folder) {
            const auto [match, end] = by_ending.equal_range(last_folders(folder, depth));
            if (match == end) {
                return false;
            }
            moves[{file, folder}] = match->second;
            folders.after.erase(match->second);
            by_ending.erase(match);
            return true;
        });
    }
}

FolderMoves find_folder_moves(std::span<const Site> before, std::span<const Site> after) {
    std::map<std::string, Sides<std::set<std::string>>> by_file;
    for (const Site& site : before) {
        by_file[site.place.file].before.insert(site.place.folder);
    }
    for (const Site& site : after) {
        by_file[site.place.file].after.insert(site.place.folder);
    }
    FolderMoves moves;
    for (auto& [file, folders] : by_file) {
        pair_folders(file, folders, moves);
    }
    return moves;
}

/// How likely two lines of one function are the same line.
unsigned likeness(const Site& a, const Site& b) {
    const auto [less, more] = std::minmax(a.ever.bytes, b.ever.bytes);
    const auto of_size = less == more ? 400U : static_cast<unsigned>(Uint128{raw(less)} * 300 / raw(more));
    return 400U + of_size + (a.vias == b.vias ? 300U : 0U) + (a.ever.blocks == b.ever.blocks ? 100U : 0U) +
           (a.place.line == b.place.line ? 100U : 0U);
}

/// All that a line does.
auto conduct(const Site* site) { return std::tie(site->ever.bytes, site->ever.blocks, site->vias); }

/// Pairs the lines of one function, which are given in order.
class LinePairer {
public:
    LinePairer(Sides<Lines> lines, std::vector<SitePair>& pairs) : lines_(std::move(lines)), pairs_(pairs) {}

    void run() {
        auto& [before, after] = lines_;
        if (moved_as_one()) {
            for (std::size_t index = 0; index < before.size(); ++index) {
                take(before[index], after[index]);
            }
        } else if (before.size() * after.size() <= kMostAlignmentCells &&
                   !std::ranges::is_permutation(before, after, {}, conduct, conduct)) {
            align();
        }
        // Lines that changed places; then what is left of too long a function.
        pair_equal(conduct);
        pair_equal([](const Site* site) { return site->place.line; });
        const Site* none = nullptr;
        for (const Site*& site : before) {
            take(site, none);
        }
        for (const Site*& site : after) {
            take(none, site);
        }
    }

private:
    void take(const Site*& before, const Site*& after) {
        if (before != nullptr || after != nullptr) {
            pairs_.push_back({std::exchange(before, nullptr), std::exchange(after, nullptr)});
        }
    }

    [[nodiscard]] bool moved_as_one() const {
        return std::ranges::equal(lines_.before, lines_.after, [&](const Site* old, const Site* now) {
            return old->place.line - lines_.before[0]->place.line == now->place.line - lines_.after[0]->place.line;
        });
    }

    /// The pairing that keeps the order and has most likeness.
    void align() {
        auto& [before, after] = lines_;
        const std::size_t width = after.size() + 1;
        std::vector<unsigned> table((before.size() + 1) * width);
        const auto best = [&](std::size_t i, std::size_t j) -> unsigned& { return table[i * width + j]; };
        const auto if_paired = [&](std::size_t i, std::size_t j) {
            return best(i + 1, j + 1) + likeness(*before[i], *after[j]);
        };
        for (std::size_t i = before.size(); i-- > 0;) {
            for (std::size_t j = after.size(); j-- > 0;) {
                best(i, j) = std::max({if_paired(i, j), best(i + 1, j), best(i, j + 1)});
            }
        }
        for (std::size_t i = 0, j = 0; i < before.size() && j < after.size();) {
            if (best(i, j) == if_paired(i, j)) {
                take(before[i++], after[j++]);
            } else {
                ++(best(i, j) == best(i + 1, j) ? i : j);
            }
        }
    }

    template <class Key>
    void pair_equal(Key key) {
        std::multimap<std::invoke_result_t<Key, const Site*>, const Site**> candidates;
        for (const Site*& site : lines_.after) {
            if (site != nullptr) {
                candidates.emplace(key(site), &site);
            }
        }
        for (const Site*& site : lines_.before) {
            if (site == nullptr) {
                continue;
            }
            if (const auto [match, end] = candidates.equal_range(key(site)); match != end) {
                take(site, *match->second);
                candidates.erase(match);
            }
        }
    }

    /// Those that are paired become null.
    Sides<Lines> lines_;
    std::vector<SitePair>& pairs_;
};

} // namespace

std::vector<SitePair> pair_sites(std::span<const Site> before, std::span<const Site> after) {
    const FolderMoves moves = find_folder_moves(before, after);
    // By tag, folder, file and function. An old folder that has no new one is kept apart.
    std::map<std::tuple<std::string, std::optional<std::string>, std::string, std::string>, Sides<Lines>> functions;
    for (const Site& site : before) {
        const auto move = moves.find({site.place.file, site.place.folder});
        const auto folder = move != moves.end() ? std::optional{move->second} : std::nullopt;
        functions[{site.tag, folder, site.place.file, site.place.rest}].before.push_back(&site);
    }
    for (const Site& site : after) {
        functions[{site.tag, site.place.folder, site.place.file, site.place.rest}].after.push_back(&site);
    }
    std::vector<SitePair> pairs;
    for (auto& [function, lines] : functions) {
        for (Lines* side : {&lines.before, &lines.after}) {
            std::ranges::stable_sort(*side, {}, [](const Site* site) { return site->place.line; });
        }
        LinePairer(std::move(lines), pairs).run();
    }
    return pairs;
}

} // namespace allocsim::diff
