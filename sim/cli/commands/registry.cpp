#include "sim/cli/commands/registry.hpp"

namespace allocsim {

std::vector<std::unique_ptr<Command>> all_commands() {
    std::vector<std::unique_ptr<Command>> commands;
    for (const auto make :
         {make_compare_command, make_replay_command, make_fit_command, make_tune_command, make_plan_command,
          make_diff_command, make_sweep_command, make_check_command, make_merge_command, make_dashboard_command,
          make_fuzz_command, make_shrink_command, make_record_command, make_probe_command, make_info_command,
          make_convert_command, make_gen_command, make_strategies_command, make_completion_command}) {
        commands.push_back(make());
    }
    return commands;
}

} // namespace allocsim
