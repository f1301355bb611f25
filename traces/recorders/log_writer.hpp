#pragma once

#include "traces/recorders/raw_log.hpp"

// This process's log. It is made at the first use, and a forked child makes its own. All of this is thread-safe, leaves
// `errno` alone, and works until the process's last instruction.
namespace allocsim::raw_log {

/// Each recorder defines this.
Api recorded_api();

/// Whether the process runs under `allocsim record`.
bool is_wanted();

/// The number of records so far.
std::uint64_t position();

/// Fills in the time and the thread, and returns the record's position.
std::uint64_t append(Record record);

/// Leaves a sentence for the user, on why nothing is recorded.
void report_problem(const Text& sentence);

} // namespace allocsim::raw_log
