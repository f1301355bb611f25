#include "sim/hardware/record/supervisor.hpp"

#include "sim/hardware/heaps/cleanup.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"
#include "traces/io/file_handle.hpp"

#include <spawn.h>
#include <sys/wait.h>

namespace allocsim {
namespace {

constexpr timespec kTick{0, 50'000'000};

std::vector<char*> word_pointers(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

pid_t spawn_command(std::vector<std::string>& command, std::vector<std::string>& environment, const sigset_t& mask) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int error = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, word_pointers(command).data(),
                                   word_pointers(environment).data());
    posix_spawnattr_destroy(&attributes);
    if (error == 0) {
        return child;
    }
    const std::string problem = "cannot run " + in_quotes(command[0]) + ": " + std::generic_category().message(error);
    if (error == ENOMEM || error == EAGAIN) {
        throw MachineError(problem);
    }
    throw InputError(problem + (error == ENOENT ? "; check its name and PATH"
                                                : "; it must be a program, or an executable script with a #! line"));
}

/// A terminal sends its keys' signals to the command too, which must not get them twice.
bool is_for_us_alone(const siginfo_t& signal) {
    const bool is_key = signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
    return !is_key && signal.si_signo != SIGCHLD;
}

} // namespace

Supervisor::Supervisor() {
    // If our parent left it ignored, there would be no status to wait for.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
        sigaddset(&held_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &original_);
}

Supervisor::~Supervisor() {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &original_, nullptr);
}

int Supervisor::run(std::vector<std::string> command, std::vector<std::string> environment,
                    const std::function<void()>& tick) {
    const pid_t child = spawn_command(command, environment, original_);
    for (;;) {
        int status = 0;
        const pid_t ended = waitpid(child, &status, WNOHANG);
        if (ended == child) {
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
        if (ended < 0) {
            throw MachineError("cannot wait for the command: " + last_error());
        }
        siginfo_t signal{};
        if (sigtimedwait(&held_, &signal, &kTick) > 0 && is_for_us_alone(signal)) {
            kill(child, signal.si_signo);
        }
        // Our own lack of memory must not orphan the command.
        attempt(tick);
    }
}

} // namespace allocsim
