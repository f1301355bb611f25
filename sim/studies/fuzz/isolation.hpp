#pragma once

#include "sim/studies/fuzz/error_stream.hpp"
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

/// The time that a short run may take.
struct TimeLimit {
    Nanos processor;
    /// By the clock, for code that blocks. It is the longer, so that a busy machine does not look like a hang.
    Nanos wall;

    static TimeLimit of(Nanos timeout);
};

/// Ends the calling child when a trial of so many events takes too long. A long trial gets the limit anew for each
/// chunk, so that a hang in it is known as soon as one in a short trial.
class Watchdog final : public RunObserver {
public:
    Watchdog(TimeLimit limit, std::size_t events);

    Flow take(const RunChunk& chunk) override;

private:
    void allow(std::size_t events) const;

    TimeLimit limit_;
    std::size_t events_;
};

enum class ChildOutcome : std::uint8_t { Died, Returned, LackedMemory };

/// With its exit handlers, a child takes longer to end, but a plugin's coverage tool gets to save its counts.
enum class ExitHandlers : std::uint8_t { Skip, Run };

/// A child process that runs `work`. What it prints is not shown: `replay` shows it.
class Child {
public:
    /// Throws MachineError.
    explicit Child(const std::function<void()>& work, ExitHandlers handlers = ExitHandlers::Skip);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// Waits for its end. Returns a crash, a hang or a sanitizer's report, unless `work` returned. What is not the
    /// work's fault is thrown: std::bad_alloc if it lacked memory, and MachineError if it was killed from outside.
    std::optional<Failure> wait();

private:
    void end() noexcept;

    Shared<ChildOutcome> outcome_;
    ErrorStream errors_;
    std::atomic<pid_t> process_ = 0;
    Leftover leftover_{[this] { end(); }};
};

/// For a child: `examine` under a time limit, where a sanitizer's report is a failure too.
std::optional<Failure> examine_as_child(const Target& target, const Trial& trial, const Checks& checks, TimeLimit limit,
                                        Exercise* exercise = nullptr);

/// `examine` in a child. It too throws InputError if a strategy cannot start.
std::optional<Failure> examine_isolated(const Target& target, const Trial& trial, const Checks& checks,
                                        TimeLimit limit);

} // namespace allocsim
