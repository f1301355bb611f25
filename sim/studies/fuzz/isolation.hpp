#pragma once

#include "sim/studies/fuzz/trial.hpp"
#include "traces/io/leftover.hpp"

#include <sys/types.h>

#include <functional>
#include <new>

namespace allocsim {

// A strategy that crashes or hangs must take only a child process with it. The caller must have no other thread.

void* map_shared(std::size_t size);
void unmap_shared(void* memory, std::size_t size) noexcept;

/// Plain values that a process and its later children all see.
template <class T>
    requires std::is_trivially_destructible_v<T>
class Shared {
public:
    explicit Shared(std::size_t count = 1) : values_(static_cast<T*>(map_shared(count * sizeof(T))), count) {
        std::uninitialized_value_construct(values_.begin(), values_.end());
    }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;
    ~Shared() { unmap_shared(values_.data(), values_.size_bytes()); }

    T* operator->() const { return values_.data(); }
    T& operator[](std::size_t index) const { return values_[index]; }

private:
    std::span<T> values_;
};

struct TimeLimit {
    Nanos processor;
    /// By the clock, for code that blocks. It is the longer, so that a busy machine does not look like a hang.
    Nanos wall;

    /// For a trial of so many events, given the time that a short one may take.
    static TimeLimit for_trial(Nanos timeout, std::size_t events);
};

/// Ends the calling child when the time is up. A later call starts the time anew.
void limit_time(TimeLimit limit);

enum class ChildOutcome : std::uint8_t { Died, Returned, LackedMemory };

/// A child process that runs `work`. What it prints goes nowhere: `replay` shows it.
class Child {
public:
    /// Throws MachineError.
    explicit Child(const std::function<void()>& work);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// Waits for its end. Returns a crash or a hang, unless `work` returned. What is not the work's fault is thrown:
    /// std::bad_alloc if it lacked memory, and MachineError if it was killed from outside.
    std::optional<Failure> wait();

private:
    void end() noexcept;

    Shared<ChildOutcome> outcome_;
    std::atomic<pid_t> process_ = 0;
    Leftover leftover_{[this] { end(); }};
};

/// `examine` in a child. It too throws InputError if a strategy cannot start.
std::optional<Failure> examine_isolated(const Target& target, const Trial& trial, const Checks& checks,
                                        TimeLimit limit);

} // namespace allocsim
