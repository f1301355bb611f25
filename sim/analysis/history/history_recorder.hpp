#pragma once

#include "sim/analysis/history/heap_tracker.hpp"
#include "sim/analysis/history/sampler.hpp"
#include <functional>

namespace allocsim {

/// The tick after the trace's last.
Tick end_tick(const Trace& trace);

/// Gathers a run's history as it happens, so that a run on a real device need not be repeated.
class HistoryRecorder final : public RunObserver {
public:
    /// `categories` are the blocks', or empty.
    HistoryRecorder(const Trace& trace, std::size_t most_samples, std::span<const Category> categories = {})
        : trace_(trace), categories_(categories), sampler_(end_tick(trace), most_samples) {}

    /// Also shows it the heap at the start and after every event, the last in `finish`.
    void show_each_to(std::function<void(const Sample&)> viewer) { viewer_ = std::move(viewer); }

    void start(const RunStart& start) override { heap_ = std::make_unique<HeapTracker>(trace_, start, categories_); }

    Flow take(const RunChunk& chunk) override;

    /// Once, after the run.
    RunHistory finish();

private:
    void enter(std::size_t event);
    void settle();
    void on_alloc(std::size_t event, const Placement& placement);
    void on_note(const Note& note);

    const Trace& trace_;
    std::span<const Category> categories_;
    std::function<void(const Sample&)> viewer_;
    Sampler sampler_;
    std::unique_ptr<HeapTracker> heap_;
    Tick now_ = Tick::Start;
    /// How many of the trace's added events have been passed.
    std::size_t added_ = 0;
};

} // namespace allocsim
