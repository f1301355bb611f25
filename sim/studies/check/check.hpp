#pragma once

#include "sim/studies/check/judge.hpp"

#include <algorithm>
#include <memory>

namespace allocsim {

struct CheckRequest {
    /// The files of two sweeps.
    std::string results;
    std::string baseline;
    /// They override the suite's.
    Tolerances tolerances{};
    /// The results are to become the baseline, which may be missing.
    bool accepts = false;
};

/// Results, held against their baseline. Its rows point into both, so it may be moved but not copied.
struct Check {
    std::unique_ptr<const Results> baseline;
    /// As they were swept.
    std::unique_ptr<const Results> current;
    std::vector<Judgement> rows;
    /// The results become the baseline, so nothing fails.
    bool is_accepted = false;

    [[nodiscard]] std::size_t count(Standing standing) const {
        return static_cast<std::size_t>(std::ranges::count(rows, standing, &Judgement::standing));
    }
    [[nodiscard]] std::size_t regressions() const {
        return static_cast<std::size_t>(std::ranges::count_if(rows, is_regression, &Judgement::standing));
    }
    [[nodiscard]] bool passes() const { return is_accepted || regressions() == 0; }
};

/// Throws InputError.
Check study(const CheckRequest& request);

} // namespace allocsim
