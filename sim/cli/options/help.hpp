#pragma once

#include "sim/cli/options/command.hpp"

namespace allocsim {

// Not the parser library's own help, whose layout changes with its version and garbles the examples in some.

std::string program_help(std::span<const Usage> usages);
std::string command_help(const Usage& usage);

} // namespace allocsim
