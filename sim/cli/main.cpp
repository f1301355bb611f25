#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/command_line.hpp"
#include "sim/cli/process/clean_exit.hpp"

namespace allocsim {
namespace {

ExitStatus run(std::span<char*> arguments) {
    const std::vector<std::unique_ptr<Command>> commands = all_commands();
    Command* command = parse_command_line(arguments, commands);
    if (command == nullptr) {
        return ExitStatus::Success;
    }
    CommandFiles files(command->usage());
    const ExitStatus status = command->run(files);
    files.commit();
    return status;
}

} // namespace
} // namespace allocsim

int main(int argc, char** argv) {
    return static_cast<int>(allocsim::run_to_clean_end(allocsim::run, {argv, static_cast<std::size_t>(argc)}));
}
