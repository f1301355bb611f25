#pragma once

#include "sim/cli/process/exit_status.hpp"

#include <span>

namespace allocsim {

/// Runs the whole program. However that ends, by an exception, a signal or a crash, there is at most one message, the
/// documented status, and no `Leftover`.
ExitStatus run_to_clean_end(ExitStatus (*program)(std::span<char*>), std::span<char*> arguments) noexcept;

} // namespace allocsim
