#pragma once

// What every command uses.
#include "sim/cli/outputs/command_files.hpp"
#include "sim/cli/process/console.hpp"

namespace allocsim {

/// Every command, in the order of the help. Each defines its `make_NAME_command()` in its own file.
// clang-format off
#define ALLOCSIM_COMMANDS(COMMAND) \
    COMMAND(compare) \
    COMMAND(replay) \
    COMMAND(fit) \
    COMMAND(tune) \
    COMMAND(plan) \
    COMMAND(diff) \
    COMMAND(sweep) \
    COMMAND(check) \
    COMMAND(merge) \
    COMMAND(dashboard) \
    COMMAND(fuzz) \
    COMMAND(shrink) \
    COMMAND(dry_run) \
    COMMAND(record) \
    COMMAND(probe) \
    COMMAND(info) \
    COMMAND(convert) \
    COMMAND(gen) \
    COMMAND(strategies) \
    COMMAND(completion)
// clang-format on

#define ALLOCSIM_DECLARE(name) std::unique_ptr<Command> make_##name##_command();
ALLOCSIM_COMMANDS(ALLOCSIM_DECLARE)
#undef ALLOCSIM_DECLARE

inline std::vector<std::unique_ptr<Command>> all_commands() {
    std::vector<std::unique_ptr<Command>> commands;
#define ALLOCSIM_MAKE(name) commands.push_back(make_##name##_command());
    ALLOCSIM_COMMANDS(ALLOCSIM_MAKE)
#undef ALLOCSIM_MAKE
    return commands;
}

} // namespace allocsim
