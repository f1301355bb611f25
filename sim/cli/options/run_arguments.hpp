#pragma once

#include "sim/cli/options/option_values.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/hardware/heaps/backend.hpp"
#include "sim/studies/shared/report.hpp"
#include "traces/base/progress.hpp"

#include <atomic>

namespace allocsim {

/// A trace, and the conditions to run it under.
struct Experiment {
    PreparedTrace prepared;
    ReplayOptions options;
    std::size_t jobs = 1;
    /// Until it has been applied to the trace.
    std::optional<Nanos> retire_lag{};
    /// Owns `options.driver`.
    std::unique_ptr<Driver> driver{};

    [[nodiscard]] const Trace& trace() const { return prepared.loaded.trace; }
    /// Prints the warning, and adds it to the reports, unless it has been given before.
    void warn(std::string message);
    void apply_retire_lag();
};

enum class Heaps : bool { ModelOnly, Any };

/// The arguments of every command that replays a trace.
class RunArguments {
public:
    /// With the command's own options after the trace.
    std::vector<Option> options(const std::vector<Option>& own, Heaps heaps = Heaps::Any);

    [[nodiscard]] const TraceArgument& trace() const { return trace_; }
    /// The same options, for another trace.
    [[nodiscard]] RunArguments for_path(std::string path) const;
    [[nodiscard]] bool wants_json() const { return json_; }
    [[nodiscard]] bool has_capacity() const { return capacity_.has_value(); }
    /// Throws InputError.
    [[nodiscard]] Backend backend() const;

    /// Checks the options and opens the back end, and only then reads the trace. Explanations take time, so they are
    /// only for an output that shows them.
    [[nodiscard]] Experiment prepare(bool explains) const;
    /// The same without explanations, and the trace keeps its own events.
    [[nodiscard]] Experiment prepare_without_lag() const;

private:
    [[nodiscard]] ReplayOptions replay_options() const;

    TraceArgument trace_;
    OptionText capacity_;
    OptionText page_size_;
    OptionText address_order_;
    OptionText costs_;
    OptionText reuse_;
    OptionText retire_lag_;
    OptionText backend_;
    OptionText jobs_;
    bool touch_ = false;
    bool no_stall_ = false;
    bool no_verify_ = false;
    bool json_ = false;
};

/// Reports the progress of any number of runs, on any threads, as one.
class RunProgress final : public RunObserver {
public:
    RunProgress(Progress progress, std::uint64_t total_events) : progress_(std::move(progress)), total_(total_events) {}

    Flow take(const RunChunk& chunk) override {
        if (progress_) {
            progress_(done_ += chunk.end_event - chunk.first_event, total_);
        }
        return Flow::Continue;
    }

private:
    Progress progress_;
    std::uint64_t total_;
    std::atomic<std::uint64_t> done_ = 0;
};

} // namespace allocsim
