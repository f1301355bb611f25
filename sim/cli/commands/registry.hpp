#pragma once

#include "sim/cli/outputs/command_files.hpp"

namespace allocsim {

/// In the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

// Each is defined in the command's own file.
std::unique_ptr<Command> make_replay_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_fit_command();
std::unique_ptr<Command> make_tune_command();
std::unique_ptr<Command> make_plan_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_sweep_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_merge_command();
std::unique_ptr<Command> make_dashboard_command();
std::unique_ptr<Command> make_fuzz_command();
std::unique_ptr<Command> make_shrink_command();
std::unique_ptr<Command> make_probe_command();
std::unique_ptr<Command> make_info_command();
std::unique_ptr<Command> make_convert_command();
std::unique_ptr<Command> make_gen_command();
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_strategies_command();
std::unique_ptr<Command> make_completion_command();

} // namespace allocsim
