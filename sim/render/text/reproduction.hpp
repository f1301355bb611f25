#pragma once

#include "sim/studies/fuzz/finding.hpp"

namespace allocsim {

// What a user needs to see a finding again.

/// The options under which `replay` shows it, for one of its target's strategies.
std::vector<std::string> replay_args(const Finding& finding, const StrategyChoice& strategy);

/// Quoted for a shell.
std::string replay_command_line(std::string_view file, std::span<const std::string> args);

std::string jsonl_text(const Trace& trace);

/// Its events as JSON Lines, without the header.
std::vector<std::string> event_lines(const Trace& trace);

} // namespace allocsim
