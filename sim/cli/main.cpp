#include "sim/cli/command_line.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/parts/console.hpp"
#include "sim/heaps/interruption.hpp"
#include "strategies/strategy.hpp"

namespace allocsim {
namespace {

ExitStatus run(std::span<char*> arguments) noexcept {
    try {
        const std::vector<std::unique_ptr<Command>> commands = all_commands();
        Command* command = parse_command_line(arguments, commands);
        return command != nullptr ? command->run() : ExitStatus::Success;
    } catch (const InputError& error) {
        print_error(error.what());
        return ExitStatus::BadInput;
    } catch (const StrategyFault& fault) {
        print_error(std::string("the plugin broke a rule of its interface (misuse): ") + fault.what());
        return ExitStatus::Finding;
    } catch (const Interrupted& interruption) {
        // All has been given back. The shell learns of a Ctrl-C only from a process that dies of it.
        static_cast<void>(std::raise(interruption.signal));
    } catch (const std::bad_alloc&) {
        print_error("this machine is out of memory; try a shorter trace or fewer --jobs");
    } catch (const std::exception& error) {
        print_error(error.what());
    }
    return ExitStatus::MachineFault;
}

} // namespace
} // namespace allocsim

int main(int argc, char** argv) { return raw(allocsim::run({argv, static_cast<std::size_t>(argc)})); }
