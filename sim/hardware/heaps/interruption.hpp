#pragma once

#include <exception>

namespace allocsim {

/// Unwinds the stack, so that memory is given back before the signal ends the process.
struct Interrupted : std::exception {
    explicit Interrupted(int number) : signal(number) {}

    [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }

    int signal;
};

/// While it lasts, Ctrl-C and its like are only noted. A second signal ends the process at once. There is one at a
/// time.
class InterruptionWatch {
public:
    InterruptionWatch();
    InterruptionWatch(const InterruptionWatch&) = delete;
    InterruptionWatch& operator=(const InterruptionWatch&) = delete;
    ~InterruptionWatch();

    /// Throws Interrupted if one has come.
    static void check();
};

} // namespace allocsim
