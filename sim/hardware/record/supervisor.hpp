#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace allocsim {

/// Runs a command in our place. While this object lasts, signals such as Ctrl-C and SIGTERM are the command's, and do
/// not end this process.
class Supervisor {
public:
    Supervisor();
    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;
    ~Supervisor();

    /// Returns the exit status, or 128 plus the signal. Calls `tick` now and then meanwhile. Throws InputError if the
    /// command cannot be started.
    int run(std::vector<std::string> command, std::vector<std::string> environment, const std::function<void()>& tick);

private:
    sigset_t held_{};
    sigset_t original_{};
};

} // namespace allocsim
