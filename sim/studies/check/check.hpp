#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/check/judge.hpp"

namespace allocsim::regress {

/// Results, held against their baseline. Both must outlive it.
struct Check {
    Check(const Results& old, const Results& now, bool updates)
        : baseline(old), current(now), rows(judge_all(old, now)), is_accepted(updates) {}

    [[nodiscard]] std::size_t count(Standing standing) const;
    [[nodiscard]] std::size_t regressions() const;
    [[nodiscard]] bool passes() const { return is_accepted || regressions() == 0; }

    const Results& baseline;
    const Results& current;
    std::vector<Judgement> rows;
    /// The results become the baseline, so nothing fails.
    bool is_accepted;
};

std::string check_text(const Check& check, Paint paint);
/// For a GitHub step summary.
std::string check_markdown(const Check& check);
std::string check_junit(const Check& check);
std::string check_json(const Check& check);
/// For github-action-benchmark's `customSmallerIsBetter`.
std::string benchmark_json(const Results& results);

} // namespace allocsim::regress
