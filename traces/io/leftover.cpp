#include "traces/io/leftover.hpp"

#include <unistd.h>

#include <mutex>

namespace allocsim {
namespace {

// A handler can reach nothing but a global, and reads the list without the lock.
std::atomic<Leftover*> newest_leftover = nullptr;
std::mutex leftovers_mutex;
std::atomic<bool> process_is_ending = false;

[[noreturn]] void await_the_end() {
    for (;;) {
        pause();
    }
}

} // namespace

Leftover::Leftover(std::function<void()> remove) : remove_(std::move(remove)) {
    const std::scoped_lock lock(leftovers_mutex);
    older_ = newest_leftover.load();
    newest_leftover = this;
    if (is_ending()) {
        await_the_end(); // Too late to be removed, so it must not be made.
    }
}

Leftover::~Leftover() {
    const std::scoped_lock lock(leftovers_mutex);
    std::atomic<Leftover*>* link = &newest_leftover;
    while (*link != this) {
        link = &link->load()->older_;
    }
    *link = older_.load();
    if (is_ending()) {
        await_the_end(); // Another thread may be using this one.
    }
}

void Leftover::remove_all() noexcept {
    if (process_is_ending.exchange(true)) {
        await_the_end();
    }
    for (const Leftover* leftover = newest_leftover; leftover != nullptr; leftover = leftover->older_) {
        leftover->remove_();
    }
}

bool Leftover::is_ending() noexcept { return process_is_ending; }

} // namespace allocsim
