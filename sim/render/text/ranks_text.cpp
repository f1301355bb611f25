#include "sim/render/text/ranks_text.hpp"

#include "sim/render/ranks.hpp"
#include "sim/render/text/advice_text.hpp"
#include "sim/render/text/audit_text.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/summary_text.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kRanksShown = 12;

std::string gap_text(Bytes worst, Bytes median) {
    return worst >= median ? '+' + format_size(worst - median) : '-' + format_size(median - worst);
}

std::string ranks_table(const Ranks& result, Paint paint, Detail detail) {
    const std::size_t folder = shared_folder_length(result);
    const Rank& median = result.ranks[result.median];
    Table table("<>>><");
    table.add({"rank", "footprint", "requested", "over median", ""}, Tone::Strong);
    std::size_t skipped = 0;
    std::size_t growing = 0;
    for (std::size_t index = 0; index < result.ranks.size(); ++index) {
        const Rank& rank = result.ranks[index];
        const bool is_shown = detail == Detail::All || index < (rank.is_bad() ? 2 : 1) * kRanksShown ||
                              (rank.grows && ++growing <= kRanksShown) || index == result.median ||
                              index + 1 == result.ranks.size();
        if (!is_shown) {
            ++skipped;
            continue;
        }
        if (skipped > 0) {
            table.add({fmt::format("... {} more", format_count(std::exchange(skipped, 0)))}, Tone::Faint);
        }
        const std::string gap = rank.requested == median.requested ? "-" : gap_text(rank.requested, median.requested);
        table.add({rank.name.substr(folder), format_size(rank.footprint), format_size(rank.requested),
                   index == result.median ? "median" : gap, rank_outcome(rank)},
                  rank.is_bad() ? Tone::Bad : Tone::Plain);
    }
    for (const UnreadableRank& rank : result.unreadable) {
        table.add({rank.name.substr(folder), "", "", "", "unreadable: " + rank.error}, Tone::Bad);
    }
    return table.render(paint);
}

std::string gaps_text(const Ranks& result, Paint paint) {
    const std::size_t folder = shared_folder_length(result);
    const std::string worst = result.ranks.front().name.substr(folder);
    const std::string median = result.ranks[result.median].name.substr(folder);
    if (result.median == 0) {
        return "";
    }
    if (result.site_gaps.empty()) {
        return '\n' +
               paragraph(fmt::format("When each asks for most, {} and the median, {}, hold the same at every site.",
                                     worst, median));
    }
    Table table(">>><", 2);
    table.add({"difference", "worst", "median", ""}, Tone::Faint);
    for (const auto* gaps : {&result.category_gaps, &result.site_gaps}) {
        for (const RankGap& gap : *gaps) {
            const std::string name = gaps == &result.category_gaps
                                         ? fmt::format("all {}", category_text(category_named(gap.name)))
                                         : printable(gap.name);
            table.add({gap_text(gap.worst, gap.median), format_size(gap.worst), format_size(gap.median), name});
        }
    }
    return fmt::format(
        "\n{}\n{}",
        paint(Tone::Strong, fmt::format("{} against the median, {}, when each asks for most:", worst, median)),
        table.render(paint));
}

std::string why_worst_line(const Ranks& result) {
    const Rank& worst = result.ranks.front();
    const Rank& median = result.ranks[result.median];
    if (result.median == 0) {
        return "";
    }
    if (worst.requested <= median.requested) {
        const std::vector<std::string> own = summary_of(result.worst.prepared, result.worst.report);
        if (worst.is_bad()) {
            return own.size() > 1 && own[1].starts_with("Why") ? own[1] : "";
        }
        return worst.footprint > median.footprint
                   ? fmt::format("Why: it asks for no more than the median rank, but its allocator holds {} more.",
                                 format_size(worst.footprint - median.footprint))
                   : "Why: it is no larger than the median rank, so all need about the same.";
    }
    const auto gap = std::ranges::find_if(result.site_gaps, [](const RankGap& one) { return one.worst > one.median; });
    return fmt::format(
        "Why: it asks for {} more than the median rank{}.", format_size(worst.requested - median.requested),
        gap == result.site_gaps.end() || gap->name == kUnlabelledSite ? "" : ", most at " + short_site(gap->name));
}

} // namespace

std::size_t shared_folder_length(const Ranks& result) {
    std::string_view shared = result.ranks.front().name;
    const auto narrow = [&](std::string_view name) {
        shared = shared.substr(0, static_cast<std::size_t>(std::ranges::mismatch(shared, name).in1 - shared.begin()));
    };
    std::ranges::for_each(result.ranks, narrow, &Rank::name);
    std::ranges::for_each(result.unreadable, narrow, &UnreadableRank::name);
    return shared.rfind('/') + 1;
}

std::string rank_outcome(const Rank& rank) {
    if (rank.violations > 0) {
        return count_of(rank.violations, "violation");
    }
    if (rank.leaks) {
        return "the strategy leaks";
    }
    if (rank.mismatch) {
        return fmt::format("a mismatch at event {}", *rank.mismatch);
    }
    if (rank.failure && rank.has_finding) {
        return fmt::format("{} at event {} ({})", rank.failure->is_survived ? "survived a failure" : "out of memory",
                           rank.failure->event, kOomCauseNames.at(raw(rank.failure->cause)));
    }
    if (rank.has_finding) {
        return "fails";
    }
    if (rank.ran_out) {
        return "out of memory in the recording";
    }
    return rank.grows ? "growing" : "";
}

std::vector<std::string> ranks_summary(const Ranks& result) {
    const Rank& worst = result.ranks.front();
    const std::string name = worst.name.substr(shared_folder_length(result));
    const auto failed = static_cast<std::size_t>(std::ranges::count(result.ranks, true, &Rank::is_bad));
    const std::string all = count_of(result.ranks.size(), "rank");
    std::string first =
        failed > 0 ? fmt::format("{} of {} {}. The worst is {}: {}.", format_count(failed), all,
                                 failed == 1 ? "fails" : "fail", name, rank_outcome(worst))
                   : fmt::format("Of {}, {} peaks highest, at {}; the median is {}.", all, name,
                                 format_size(worst.footprint), format_size(result.ranks[result.median].footprint));
    first += result.unreadable.empty()
                 ? ""
                 : fmt::format(" {} more could not be read.", format_count(result.unreadable.size()));
    if (const auto growing = std::ranges::find(result.ranks, true, &Rank::grows); growing != result.ranks.end()) {
        const auto others = static_cast<std::size_t>(std::ranges::count(result.ranks, true, &Rank::grows)) - 1;
        first +=
            fmt::format(" Memory grows with the steps on {}{}.", growing->name.substr(shared_folder_length(result)),
                        others > 0 ? " and " + count_of(others, "other") : "");
    }
    if (const Rank& median = result.ranks[result.median];
        worst.failure && !median.is_bad() && worst.failure->limit() < median.requested) {
        return {first,
                fmt::format("Why: it could get only {}, and the median rank requests {}.",
                            format_size(worst.failure->limit()), format_size(median.requested)),
                "Next: find what else holds its GPU's memory, or limits it."};
    }
    std::vector<std::string> lines{first, why_worst_line(result)};
    if (const std::vector<std::string> own = summary_of(result.worst.prepared, result.worst.report);
        own.back().starts_with("Next")) {
        lines.push_back(own.back());
    }
    std::erase(lines, "");
    return lines;
}

std::string ranks_text(const Ranks& result, Paint paint, Detail detail) {
    const std::string& name = result.ranks.front().name;
    const auto worst_text = [&] {
        return replay_text(name, result.worst.prepared, result.worst.report, paint, detail);
    };
    if (result.ranks.size() == 1 && result.unreadable.empty()) {
        return worst_text();
    }
    const std::string text =
        summary_text(ranks_summary(result), result.ranks.front().is_bad() || !result.unreadable.empty(), paint) +
        ranks_table(result, paint, detail) + gaps_text(result, paint);
    if (detail == Detail::All || !result.worst.report.explanation.moments.empty()) {
        return text + '\n' + worst_text();
    }
    const Report& report = result.worst.report;
    const std::string audit =
        agreement_text(result.worst.prepared.trace(), report, paint) + latency_text(report, paint);
    return text + (audit.empty() ? "" : "\nOf the worst rank:" + audit) + '\n' +
           paint(Tone::Faint, "--verbose lists every rank, and explains the worst in full. --html FILE draws them.") +
           '\n';
}

} // namespace allocsim
