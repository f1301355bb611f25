#include "sim/render/check.hpp"

#include "sim/render/escape.hpp"
#include "sim/render/text/junit.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace allocsim {
namespace {

/// GitHub drops a step summary of more than 1 MiB.
constexpr std::size_t kLongestMarkdownTable = 400'000;

constexpr std::array<std::string_view, kStandingNames.size()> kStandingWords{
    "worse", "broken", "vanished", "still broken", "not comparable", "new", "within tolerance", "better", "unchanged"};

std::string_view word_for(Standing standing) { return kStandingWords.at(raw(standing)); }

std::string verdict_line(const Check& check) {
    if (check.is_accepted) {
        return "The baseline is updated";
    }
    return check.passes() ? "No regression" : count_of(check.regressions(), "regression");
}

std::string tally(const Check& check) {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < kStandingWords.size(); ++index) {
        if (const std::size_t count = check.count(static_cast<Standing>(index)); count > 0) {
            parts.push_back(fmt::format("{} {}", format_count(count), kStandingWords.at(index)));
        }
    }
    return fmt::format("Of {}{}: {}.", count_of(check.rows.size(), "row"),
                       check.baseline->label.empty() ? "" : ", against " + in_quotes(check.baseline->label),
                       fmt::join(parts, ", "));
}

/// The worst first.
std::vector<const Judgement*> by_standing(const Check& check) {
    std::vector<const Judgement*> rows;
    rows.reserve(check.rows.size());
    for (const Judgement& row : check.rows) {
        rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, {}, &Judgement::standing);
    return rows;
}

/// With commands between two `quote`s.
std::string advice(const Check& check, std::string_view quote) {
    if (check.is_accepted) {
        return "";
    }
    if (check.passes()) {
        return check.count(Standing::Better) + check.count(Standing::New) == 0
                   ? ""
                   : fmt::format("To guard what is better or new, run the check with {0}--update{0}.\n", quote);
    }
    const std::string diff =
        fmt::format("To find the lines of code that grew, run {0}allocsim diff OLD NEW -s STRATEGY{0} on the "
                    "two recordings.\n",
                    quote);
    const bool has_errors = check.count(Standing::Broken) + check.count(Standing::StillBroken) > 0;
    return (check.count(Standing::Worse) > 0 ? diff : "") +
           (has_errors ? "A row that cannot run is never accepted: mend it, or take it out of the suite.\n"
                       : fmt::format("To accept the new values, run the check with {0}--update{0}.\n", quote));
}

std::string footprint_cell(const ResultRow* row) {
    if (row == nullptr) {
        return "";
    }
    return row->has_run() ? format_size(Bytes{row->value(metric::kPeakFootprint)}) : "error";
}

std::string markdown_table(std::span<const Judgement* const> rows) {
    std::string table = "| | Trace | Strategy | Baseline footprint | Now | |\n|---|---|---|--:|--:|---|\n";
    for (; !rows.empty() && table.size() < kLongestMarkdownTable; rows = rows.subspan(1)) {
        const Judgement& row = *rows.front();
        std::vector<std::string> reasons = reasons_for(row);
        std::ranges::transform(reasons, reasons.begin(), markdown_text);
        table +=
            fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} | {6} |\n", is_regression(row.standing) ? "**" : "",
                        word_for(row.standing), markdown_text(row.key().trace), markdown_text(row.key().conditions()),
                        footprint_cell(row.before), footprint_cell(row.after), fmt::join(reasons, "<br>"));
    }
    return table + (rows.empty() ? "" : fmt::format("\nThe table leaves out {}.\n", count_of(rows.size(), "more row")));
}

} // namespace

std::string check_text(const Check& check, Paint paint) {
    std::string text;
    for (const Judgement* row : by_standing(check)) {
        if (row->standing != Standing::Same) {
            const Tone mild = row->standing == Standing::Better ? Tone::Good : Tone::Strong;
            text += fmt::format(
                "{}: {}\n  {}\n",
                paint(is_regression(row->standing) ? Tone::Bad : mild, std::string(word_for(row->standing))),
                row->key().name(), fmt::join(reasons_for(*row), "\n  "));
        }
    }
    return fmt::format("{}{}{}. {}\n{}", text, text.empty() ? "" : "\n",
                       paint(check.passes() ? Tone::Good : Tone::Bad, verdict_line(check)), tally(check),
                       advice(check, "'"));
}

std::string check_markdown(const Check& check) {
    const std::vector<const Judgement*> rows = by_standing(check);
    const std::size_t unchanged = check.count(Standing::Same);
    std::string text =
        fmt::format("### GPU memory: {}\n\n{}\n", to_lower(verdict_line(check)), markdown_text(tally(check)));
    if (unchanged < rows.size()) {
        text += '\n' + markdown_table(std::span(rows).first(rows.size() - unchanged));
    }
    if (const std::string hint = advice(check, "`"); !hint.empty()) {
        text += '\n' + hint;
    }
    if (unchanged > 0) {
        text += fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n",
                            count_of(unchanged, "unchanged row"), markdown_table(std::span(rows).last(unchanged)));
    }
    return text;
}

std::string check_junit(const Check& check) {
    std::vector<JunitCase> cases;
    cases.reserve(check.rows.size());
    for (const Judgement& row : check.rows) {
        const std::vector<std::string> reasons = reasons_for(row);
        const bool fails = is_regression(row.standing) && !check.is_accepted;
        cases.push_back({"allocsim.check", row.key().name(),
                         std::string(fails ? kStandingNames.at(raw(row.standing)) : ""),
                         fails ? fmt::format("{}", fmt::join(reasons, "; ")) : "",
                         fmt::format("{}\n{}", word_for(row.standing), fmt::join(reasons, "\n"))});
    }
    return junit_xml("allocsim check", cases);
}

} // namespace allocsim
