#pragma once

#include <cstdint>
#include <span>

namespace allocsim {

enum class ExitStatus : std::uint8_t { Success = 0, Finding = 1, BadInput = 2, MachineFault = 3 };

/// Runs the whole program. However that ends, by an exception, a signal or a crash, there is at most one message, the
/// documented status, and no `Leftover`.
ExitStatus run_to_clean_end(ExitStatus (*program)(std::span<char*>), std::span<char*> arguments) noexcept;

} // namespace allocsim
