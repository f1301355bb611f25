#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/completion.hpp"
#include "traces/base/parameters.hpp"

#include <array>

namespace allocsim {
namespace {

constexpr auto kShells = std::to_array<std::string_view>({"bash"});

class CompletionCommand final : public Command {
public:
    Usage usage() override {
        return {"completion",
                "Print the script that lets bash complete allocsim's arguments",
                {{"SHELL", "NAME", "Only bash", &shell_, {kShells.begin(), kShells.end()}}},
                R"(Examples:
  source <(allocsim completion bash)
  allocsim completion bash > ~/.local/share/bash-completion/completions/allocsim

The first serves this shell, or every shell from ~/.bashrc. The second needs the bash-completion package.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        choose("shell", shell_, kShells);
        const std::vector<std::unique_ptr<Command>> commands = all_commands();
        files.report(bash_completion(usages_of(commands)));
        return ExitStatus::Success;
    }

private:
    std::string shell_;
};

} // namespace

std::unique_ptr<Command> make_completion_command() { return std::make_unique<CompletionCommand>(); }

} // namespace allocsim
