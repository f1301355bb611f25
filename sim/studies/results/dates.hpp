#pragma once

#include "sim/studies/results/results.hpp"

namespace allocsim {

/// Seconds since 1970 UTC, of `2026-03-01`, `2026-03-01T14:30:00+01:00` or the like. With no zone it is UTC.
/// Throws InputError.
std::int64_t parse_date(std::string_view text);

/// When the results are of: their date, else the first date in their label, else nothing.
std::optional<std::int64_t> time_of(const Results& results);

struct StoredResults {
    std::string file;
    Results results;
};

/// Oldest first. Those without a time come before the others. Among equals the files' names decide, with their
/// numbers taken by value, so that `run-9` comes before `run-10`.
void sort_history(std::vector<StoredResults>& history);

} // namespace allocsim
