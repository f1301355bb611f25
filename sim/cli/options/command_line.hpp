#pragma once

#include "sim/cli/options/command.hpp"

#include <span>

namespace allocsim {

/// Fills in the options of the command that the arguments name, and returns it; null if it printed help instead.
/// `arguments` starts with the program's name. Throws InputError.
Command* parse_command_line(std::span<char*> arguments, std::span<const std::unique_ptr<Command>> commands);

} // namespace allocsim
