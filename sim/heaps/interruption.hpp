#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace allocsim {

/// Unwinds the stack, so that memory is given back before the signal ends the process.
struct Interrupted : std::exception {
    explicit Interrupted(int number) : signal(number) {}

    [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }

    int signal;
};

/// While it lasts, Ctrl-C and its like are only noted. The same signal a second time ends the process at once.
class InterruptionWatch {
public:
    InterruptionWatch();
    InterruptionWatch(const InterruptionWatch&) = delete;
    InterruptionWatch& operator=(const InterruptionWatch&) = delete;
    ~InterruptionWatch();

    /// Throws Interrupted if one has come.
    static void check();

private:
    static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

    std::array<struct sigaction, kSignals.size()> earlier_{};
};

} // namespace allocsim
