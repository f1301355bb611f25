#include "sim/render/html/ranks_data.hpp"

#include "sim/render/text/ranks_text.hpp"

namespace allocsim {

Json ranks_data(const Ranks& result) {
    // Without their folder, so that the page does not tell where it was made.
    const std::size_t folder = shared_folder_length(result);
    const auto gaps_of = [](const std::vector<RankGap>& gaps) {
        return list_of(gaps, [](const RankGap& gap) -> Json {
            return {{"name", gap.name}, {"worst", gap.worst}, {"median", gap.median}};
        });
    };
    const auto row_of = [&](const Rank& rank) -> Json {
        return {{"name", rank.name.substr(folder)}, {"footprint", rank.footprint},
                {"requested", rank.requested},      {"categories", or_null(rank.categories, categories_json)},
                {"outcome", rank_outcome(rank)},    {"isBad", rank.has_finding}};
    };
    const auto lost_of = [&](const UnreadableRank& rank) -> Json {
        return {{"name", rank.name.substr(folder)}, {"error", rank.error}};
    };
    return {{"summary", ranks_summary(result)},
            {"rows", list_of(result.ranks, row_of)},
            {"unreadable", list_of(result.unreadable, lost_of)},
            {"median", result.median},
            {"categoryGaps", gaps_of(result.category_gaps)},
            {"siteGaps", gaps_of(result.site_gaps)}};
}

} // namespace allocsim
