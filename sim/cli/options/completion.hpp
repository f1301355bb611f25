#pragma once

#include "sim/cli/options/command.hpp"

#include <span>

namespace allocsim {

/// A script for bash to source. It holds all the words that it offers, so that a Tab runs no program.
std::string bash_completion(std::span<const Usage> usages);

} // namespace allocsim
