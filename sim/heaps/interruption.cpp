#include "sim/heaps/interruption.hpp"

#include <atomic>

namespace allocsim {
namespace {

/// A handler can reach nothing but a global.
std::atomic<int> noted_signal = 0;

void note_signal(int number) { noted_signal = number; }

} // namespace

InterruptionWatch::InterruptionWatch() {
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (std::size_t index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], nullptr, &earlier_[index]);
        if (earlier_[index].sa_handler != SIG_IGN) {
            sigaction(kSignals[index], &action, nullptr);
        }
    }
}

InterruptionWatch::~InterruptionWatch() {
    for (std::size_t index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], &earlier_[index], nullptr);
    }
}

void InterruptionWatch::check() {
    if (const int number = noted_signal; number != 0) {
        throw Interrupted(number);
    }
}

} // namespace allocsim
