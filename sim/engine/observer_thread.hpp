#pragma once

#include "sim/engine/run.hpp"

#include <memory>

namespace allocsim {

/// Runs an observer on a thread of its own, a little behind the engine. It sees the same log, in longer chunks, and
/// cannot stop the run. If no thread can be had, it runs on the engine's.
class ObserverThread final : public RunObserver {
public:
    explicit ObserverThread(RunObserver& observer);
    ObserverThread(const ObserverThread&) = delete;
    ObserverThread& operator=(const ObserverThread&) = delete;
    ~ObserverThread() override;

    void start(const RunStart& start) override { observer_.start(start); }
    /// Passes on what the observer threw at an earlier chunk.
    Flow take(const RunChunk& chunk) override;
    /// Returns once the observer has taken everything, or passes on what it threw.
    void finish();

private:
    class Relay;

    RunObserver& observer_;
    std::unique_ptr<Relay> relay_;
};

} // namespace allocsim
