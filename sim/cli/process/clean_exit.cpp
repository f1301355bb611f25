#include "sim/cli/process/clean_exit.hpp"

#include "sim/cli/process/console.hpp"
#include "sim/hardware/heaps/interruption.hpp"
#include "sim/render/notices.hpp"
#include "strategies/interface/strategy.hpp"
#include "strategies/plugin/running_plugin.hpp"
#include "traces/base/host_shortage.hpp"
#include "traces/io/leftover.hpp"
#include "traces/io/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

namespace allocsim {
namespace {

// All that a signal can reach here allocates nothing and takes no lock.

struct NamedSignal {
    int number;
    std::string_view name;
};

constexpr auto kInterruptions = std::to_array<NamedSignal>(
    {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}, {SIGQUIT, "SIGQUIT"}, {SIGXCPU, "SIGXCPU"}});
constexpr auto kCrashes = std::to_array<NamedSignal>({{SIGSEGV, "SIGSEGV"},
                                                      {SIGBUS, "SIGBUS"},
                                                      {SIGFPE, "SIGFPE"},
                                                      {SIGILL, "SIGILL"},
                                                      {SIGTRAP, "SIGTRAP"},
                                                      {SIGABRT, "SIGABRT"}});

constexpr std::string_view kOutOfHostMemory = "this machine is out of memory; try a shorter trace or fewer --jobs";
constexpr std::string_view kIsolationHint =
    "; fuzz and shrink run it in a child process, and find a short trace that does this";

pid_t own_process = 0;
std::terminate_handler earlier_terminate = nullptr;
/// A sanitizer has its own, which say more than we can.
std::array<struct sigaction, kCrashes.size()> earlier_crash_actions;

/// A child inherits the handlers, but its parent's files and messages are not its own.
bool is_child() { return getpid() != own_process; }

std::size_t position_of(std::span<const NamedSignal> signals, int number) {
    return static_cast<std::size_t>(std::ranges::find(signals, number, &NamedSignal::number) - signals.begin());
}

void begin_the_end() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Leftover::remove_all();
}

/// A shell learns of a Ctrl-C only from a process that dies of it.
[[noreturn]] void die_of(int number) {
    static_cast<void>(std::signal(number, SIG_DFL));
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    static_cast<void>(std::raise(number));
    _exit(128 + number); // A container's first process cannot kill itself.
}

[[noreturn]] void end_out_of_memory() {
    begin_the_end();
    print_last_words({kOutOfHostMemory});
    _exit(raw(ExitStatus::MachineFault));
}

[[noreturn]] void end_interrupted(int number) {
    if (!is_child()) {
        begin_the_end();
        print_last_words({"interrupted by ", kInterruptions[position_of(kInterruptions, number)].name});
    }
    die_of(number);
}

void on_crash(int number, siginfo_t* info, void* context) {
    const std::size_t position = position_of(kCrashes, number);
    if (is_child()) {
        die_of(number);
    }
    if (is_host_out_of_memory()) {
        end_out_of_memory();
    }
    begin_the_end();
    if (const std::string_view plugin = RunningPlugin::path(); !plugin.empty()) {
        print_last_words({"plugin ", plugin, " crashed with ", kCrashes[position].name, kIsolationHint});
    } else {
        print_last_words({"crashed with ", kCrashes[position].name,
                          "; unless a plugin or a driver is to blame, this is a bug in allocsim"});
    }
    if (const struct sigaction& earlier = earlier_crash_actions[position]; (earlier.sa_flags & SA_SIGINFO) != 0) {
        earlier.sa_sigaction(number, info, context);
    }
    die_of(number);
}

/// A plugin's `exit(0)` must not pass for success.
void on_process_exit() {
    const std::string_view plugin = RunningPlugin::path();
    if (plugin.empty() || is_child()) {
        return;
    }
    if (is_host_out_of_memory()) {
        end_out_of_memory();
    }
    begin_the_end();
    static_cast<void>(std::fflush(stdout));
    print_last_words({"plugin ", plugin, " called exit", kIsolationHint});
    _exit(raw(ExitStatus::Finding));
}

/// Some destructors allocate, as those of JSON values do, and even an exception needs memory.
[[noreturn]] void on_terminate() {
    bool is_out_of_memory = is_host_out_of_memory();
    try {
        if (std::current_exception()) {
            throw;
        }
    } catch (const std::bad_alloc&) {
        is_out_of_memory = true;
    } catch (...) { // NOLINT(bugprone-empty-catch): the earlier handler names it.
    }
    if (is_out_of_memory && !is_child()) {
        end_out_of_memory();
    }
    earlier_terminate();
    std::abort();
}

/// One that our caller ignores stays ignored, as `nohup` needs.
void handle_unless_ignored(int number, void (*handler)(int)) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
        action.sa_handler = handler;
        action.sa_flags = SA_RESTART;
        sigaction(number, &action, nullptr);
    }
}

void install_handlers() {
    own_process = getpid();
    for (const NamedSignal& signal : kInterruptions) {
        handle_unless_ignored(signal.number, end_interrupted);
    }
    // The write then fails, and says why. To ignore these would do that too, but a recorded command would inherit it.
    for (const int number : {SIGPIPE, SIGXFSZ}) {
        handle_unless_ignored(number, [](int) {});
    }
    struct sigaction crash{};
    crash.sa_sigaction = on_crash;
    crash.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (std::size_t position = 0; position < kCrashes.size(); ++position) {
        sigaction(kCrashes[position].number, &crash, &earlier_crash_actions[position]);
    }
    earlier_terminate = std::set_terminate(on_terminate);
    static_cast<void>(std::atexit(on_process_exit));
}

/// Or else the next file to be opened would take a closed stream's number, and get the report or the warnings. Each
/// is opened the wrong way round, so that using it still fails.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
        }
    }
}

} // namespace

ExitStatus run_to_clean_end(ExitStatus (*program)(std::span<char*>), std::span<char*> arguments) noexcept {
    occupy_closed_streams();
    install_handlers();
    try {
        return program(arguments);
    } catch (const InputError& error) {
        print_error(error_text(error));
        return ExitStatus::BadInput;
    } catch (const StrategyFault& fault) {
        print_error(std::string("the plugin broke a rule of its interface (misuse): ") + fault.what());
        return ExitStatus::Finding;
    } catch (const Interrupted& interruption) {
        end_interrupted(interruption.signal);
    } catch (const ClosedPipe&) {
        die_of(SIGPIPE);
    } catch (const std::bad_alloc&) {
        print_error(kOutOfHostMemory);
    } catch (const std::length_error&) {
        print_error(kOutOfHostMemory);
    } catch (const std::exception& error) {
        print_error(error_text(error));
    }
    return ExitStatus::MachineFault;
}

} // namespace allocsim
