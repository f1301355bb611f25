#include "sim/render/ranks.hpp"

#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json gaps_json(const char* name_key, const std::vector<RankGap>& gaps) {
    return list_of(gaps, [&](const RankGap& gap) -> Json {
        return {{name_key, gap.name}, {"worst", gap.worst}, {"median", gap.median}};
    });
}

} // namespace

Json unreadable_json(const std::vector<UnreadableRank>& ranks) {
    return list_of(ranks,
                   [](const UnreadableRank& rank) -> Json { return {{"name", rank.name}, {"error", rank.error}}; });
}

std::string rank_json(const std::string& name, const PreparedTrace& prepared, const Report& report) {
    Json json = report_json(prepared, report);
    json["name"] = name;
    return one_line(json);
}

std::string ranks_json(const Ranks& result) {
    Json json = report_json(result.worst.prepared, result.worst.report);
    json["worst"] = result.ranks.front().name;
    json["median"] = result.ranks[result.median].name;
    json["against_median"] = {{"categories", gaps_json("category", result.category_gaps)},
                              {"sites", gaps_json("site", result.site_gaps)}};
    json["unreadable"] = unreadable_json(result.unreadable);
    std::string text = dump(json);
    text.resize(text.find_last_not_of(" \n", text.rfind('}') - 1) + 1);
    text += ",\n  \"ranks\": [";
    for (const Rank& rank : result.ranks) {
        text.append(&rank == result.ranks.data() ? "\n    " : ",\n    ").append(rank.description);
    }
    return std::move(text.append("\n  ]\n}\n"));
}

} // namespace allocsim
