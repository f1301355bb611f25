#pragma once

#include "tests/support/files.hpp"
#include "traces/model/trace.hpp"

namespace allocsim::test {

/// A trace on one line, without times and addresses:
///
///     alloc 1 100 q0 plain; free 1 after q2:1; wait q3 q2:1; signal q2:1; trim
std::string outline(const Trace& trace);

/// Whether the program and the stand-in of `cuda` or `hip` were built. If not, it says that this pass is skipped.
bool can_record(const std::string& vendor);

struct Recording : ProgramResult {
    /// Empty if no trace was written.
    Trace trace;
    std::string events;
};

/// Runs a Bash script in an empty folder, and reads the `run.jsonl` that it leaves. There `$gpu` is the vendor's
/// program of tests/recorded, `$built` is the build folder, and `record` is `allocsim record -o run.jsonl`.
Recording run_recording(const std::string& vendor, const std::string& script);

/// The recording of the vendor's program with these steps, which must succeed.
Recording record_steps(const std::string& vendor, const std::string& steps);

} // namespace allocsim::test
