#include "sim/hardware/heaps/interruption.hpp"

#include <array>
#include <atomic>
#include <csignal>

namespace allocsim {
namespace {

/// SIGQUIT and SIGXCPU ask for an end at once, so they do not wait for the heap to be released.
constexpr std::array kWatchedSignals{SIGINT, SIGTERM, SIGHUP};

// A handler can reach nothing but a global.
std::atomic<int> noted_signal = 0;
std::array<struct sigaction, kWatchedSignals.size()> earlier_actions;

void restore_actions() {
    for (std::size_t index = 0; index < kWatchedSignals.size(); ++index) {
        sigaction(kWatchedSignals[index], &earlier_actions[index], nullptr);
    }
}

void note_signal(int number) {
    noted_signal = number;
    restore_actions();
}

} // namespace

InterruptionWatch::InterruptionWatch() {
    for (std::size_t index = 0; index < kWatchedSignals.size(); ++index) {
        sigaction(kWatchedSignals[index], nullptr, &earlier_actions[index]);
    }
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (std::size_t index = 0; index < kWatchedSignals.size(); ++index) {
        if (earlier_actions[index].sa_handler != SIG_IGN) {
            sigaction(kWatchedSignals[index], &action, nullptr);
        }
    }
}

InterruptionWatch::~InterruptionWatch() { restore_actions(); }

void InterruptionWatch::check() {
    if (const int number = noted_signal; number != 0) {
        throw Interrupted(number);
    }
}

} // namespace allocsim
