#include "sim/studies/fuzz/isolation.hpp"

#include "sim/studies/shared/notice.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/host_shortage.hpp"
#include "traces/io/file_handle.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace allocsim {
namespace {

constexpr std::size_t kEventsForEachTimeout = 5000;

void set_timer(int timer, Nanos duration) {
    const std::uint64_t micros = std::max<std::uint64_t>(raw(duration) / 1000, 1);
    const itimerval time{{}, {static_cast<time_t>(micros / 1'000'000), static_cast<suseconds_t>(micros % 1'000'000)}};
    setitimer(timer, &time, nullptr);
}

/// Set only in a child. A handler can reach nothing but a global.
ChildOutcome* own_outcome = nullptr;

void note_lack_of_memory() {
    if (is_host_out_of_memory()) {
        *own_outcome = ChildOutcome::LackedMemory;
    }
}

/// C code aborts, crashes or exits when its `malloc` fails.
void watch_for_lack_of_memory(ChildOutcome& outcome) {
    own_outcome = &outcome;
    struct sigaction action{};
    action.sa_handler = [](int number) {
        note_lack_of_memory();
        static_cast<void>(std::raise(number));
    };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
    for (const int number : {SIGSEGV, SIGBUS, SIGABRT}) {
        sigaction(number, &action, nullptr);
    }
    static_cast<void>(std::atexit(note_lack_of_memory));
}

void become_child(pid_t parent, const ErrorStream& errors) {
#ifdef __linux__
    // A child that hangs must not outlive a parent that is killed.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (getppid() != parent) {
        _exit(0);
    }
    if (const int nowhere = open("/dev/null", O_RDWR); nowhere >= 0) {
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
            dup2(nowhere, stream);
        }
    }
    dup2(errors.descriptor(), STDERR_FILENO);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    // Whoever started the program may have had these ignored or blocked.
    sigset_t timers;
    sigemptyset(&timers);
    for (const int timer : {SIGPROF, SIGALRM}) {
        static_cast<void>(std::signal(timer, SIG_DFL));
        sigaddset(&timers, timer);
    }
    sigprocmask(SIG_UNBLOCK, &timers, nullptr);
}

/// An exception must not unwind into the parent's code, so it ends the child like a crash.
[[noreturn]] void run_as_child(const std::function<void()>& work, ChildOutcome& outcome,
                               ExitHandlers handlers) noexcept {
    watch_for_lack_of_memory(outcome);
    try {
        work();
        outcome = ChildOutcome::Returned;
    } catch (const std::bad_alloc&) {
        outcome = ChildOutcome::LackedMemory;
    }
    if (handlers == ExitHandlers::Run) {
        std::exit(0);
    }
    _exit(0);
}

/// No bug raises these.
void refuse_outside_signal(int number) {
    if (number == SIGKILL) {
        throw Hinted<MachineError>("a child process was killed, as the system does when it is out of memory",
                                   Hint::FewerJobs);
    }
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT || number == SIGXCPU) {
        throw MachineError(
            fmt::format("a child process was ended from outside, by signal {} ({})", number, strsignal(number)));
    }
}

} // namespace

void* map_shared(std::size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return memory;
}

void unmap_shared(void* memory, std::size_t size) noexcept { munmap(memory, size); }

TimeLimit TimeLimit::of(Nanos timeout) {
    constexpr std::uint64_t kWallFactor = 4;
    return {timeout, Nanos{saturate(Uint128{raw(timeout)} * kWallFactor)}};
}

Watchdog::Watchdog(TimeLimit limit, std::size_t events) : limit_(limit), events_(events) { allow(events_); }

Flow Watchdog::take(const RunChunk& chunk) {
    if (events_ > kEventsForEachTimeout) {
        // What comes between runs takes time in proportion to the trial.
        allow(chunk.end_event < events_ ? chunk.end_event - chunk.first_event : events_);
    }
    return Flow::Continue;
}

void Watchdog::allow(std::size_t events) const {
    for (const auto& [timer, limit] : {std::pair{ITIMER_PROF, limit_.processor}, std::pair{ITIMER_REAL, limit_.wall}}) {
        set_timer(timer,
                  Nanos{saturate(Uint128{raw(limit)} * (kEventsForEachTimeout + events) / kEventsForEachTimeout)});
    }
}

Child::Child(const std::function<void()>& work, ExitHandlers handlers) {
    // Or else a child that calls `exit` would write what is buffered a second time.
    static_cast<void>(std::fflush(nullptr));
    // With this ignored, a child's status would be lost.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    const pid_t parent = getpid();
    const pid_t process = fork();
    if (process < 0) {
        throw Hinted<MachineError>("cannot start a process: " + last_error(), Hint::FewerJobs);
    }
    if (process == 0) {
        become_child(parent, errors_);
        run_as_child(work, outcome_[0], handlers);
    }
    process_ = process;
}

Child::~Child() { end(); }

void Child::end() noexcept {
    if (const pid_t process = process_.exchange(0); process > 0) {
        kill(process, SIGKILL);
        waitpid(process, nullptr, 0);
    }
}

std::optional<Failure> Child::wait() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    if (outcome_[0] == ChildOutcome::LackedMemory) {
        throw std::bad_alloc();
    }
    if (outcome_[0] == ChildOutcome::Returned) {
        return std::nullopt;
    }
    const ErrorText text = take_error_text(errors_.descriptor());
    if (text.report) {
        return text.report;
    }
    const std::string last_words = text.last_line.empty() ? "" : ", after printing: " + text.last_line;
    if (!WIFSIGNALED(status)) {
        return Failure::of(FailureKind::Crash, std::nullopt,
                           fmt::format("it ended the process with status {}{}", WEXITSTATUS(status), last_words));
    }
    const int signal = WTERMSIG(status);
    refuse_outside_signal(signal);
    if (signal != SIGPROF && signal != SIGALRM) {
        return Failure::of(FailureKind::Crash, std::nullopt,
                           fmt::format("signal {} ({}){}", signal, strsignal(signal), last_words));
    }
    Failure hang = Failure::of(FailureKind::Hang, std::nullopt,
                               signal == SIGALRM ? "it was still blocked at the time limit"
                                                 : "it was still running at the time limit");
    hang.is_blocked = signal == SIGALRM;
    return hang;
}

std::optional<Failure> examine_as_child(const Target& target, const Trial& trial, const Checks& checks, TimeLimit limit,
                                        Exercise* exercise) {
    Watchdog watchdog(limit, trial.draft.size());
    std::optional<Failure> failure;
    try {
        failure = examine(target, trial, checks, {&watchdog, exercise});
    } catch (const InputError&) {
        if (std::optional<Failure> report = take_error_text(STDERR_FILENO).report) {
            return report;
        }
        throw;
    }
    // Undefined behaviour explains whatever else went wrong.
    const std::optional<Failure> report = target.has_plugin() ? take_error_text(STDERR_FILENO).report : std::nullopt;
    return report ? report : failure;
}

std::optional<Failure> examine_isolated(const Target& target, const Trial& trial, const Checks& checks,
                                        TimeLimit limit) {
    const Shared<std::optional<Failure>> result;
    const Shared<std::array<char, 1024>> refusal;
    Child child([&] {
        try {
            result[0] = examine_as_child(target, trial, checks, limit);
        } catch (const InputError& error) {
            std::string_view(error.what()).copy(refusal->data(), refusal->size() - 1);
        }
    });
    const std::optional<Failure> death = child.wait();
    if (!death && refusal->front() != '\0') {
        throw InputError(refusal->data());
    }
    return death ? death : result[0];
}

} // namespace allocsim
