#pragma once

#include "sim/hardware/heaps/driver.hpp"
#include "tests/support/reports.hpp"

#include <fmt/format.h>

namespace allocsim::test {

/// Whether `cuda` or `hip` has no stand-in here. It then says that this pass is skipped. `host` needs none.
bool lacks_stand_in(const std::string& backend);

/// In this process; on the stand-in, for a GPU.
std::unique_ptr<Driver> open_for_test(const std::string& backend);

struct BackendResult : ProgramResult {
    /// The stand-in's log: a call, its result and the objects outstanding after it, on each line.
    std::string calls;

    [[nodiscard]] json report() const { return json::parse(out); }
    [[nodiscard]] std::size_t count_of(const std::string& symbol) const;
    [[nodiscard]] bool gave_all_back() const { return calls.ends_with(" 0\n"); }
};

/// Runs the program with `--backend`, and with the stand-ins in place of any real driver.
BackendResult run_on(const std::string& backend, Words arguments, const std::string& environment = "");

} // namespace allocsim::test
