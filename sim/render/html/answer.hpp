#pragma once

#include "sim/studies/compare/compare.hpp"

namespace allocsim {

/// What a page says before it draws anything.
struct Answer {
    std::string verdict;
    std::vector<std::string> details{};
    /// It tells of a failure or a violation.
    bool is_bad = false;
    std::vector<std::string> advice{};
};

/// `name` is the strategy's.
Answer answer_for_run(const std::string& name, const PreparedTrace& prepared, const Report& report);
Answer answer_for_comparison(const PreparedTrace& prepared, std::span<const Row> rows);

} // namespace allocsim
