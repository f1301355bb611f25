#pragma once

#include "sim/hardware/backend.hpp"
#include "sim/studies/shared/forecast.hpp"
#include <deque>

namespace allocsim {

/// For a trace that names no allocator.
inline constexpr std::string_view kFallbackStrategy = "tlsf";

/// What the user asks of the runs of a trace.
struct RunConditions {
    /// But for the capacity and the driver, which follow from the members below.
    ReplayOptions options{};
    /// The whole device. By default it is the trace's own.
    std::optional<Bytes> capacity{};
    Backend backend{};
    std::optional<Nanos> retire_lag{};
    std::size_t jobs = 1;
};

/// A prepared trace, and the device to run it on.
class Experiment {
public:
    /// Opens the back end, and only then reads the trace. Throws InputError or MachineError.
    Experiment(const TraceSource& source, const RunConditions& conditions, Listener listener);
    /// On the model.
    Experiment(LoadedTrace loaded, const RunConditions& conditions, Listener listener);

    [[nodiscard]] const Trace& trace() const { return prepared.trace(); }

    /// The allocator that the user has, else the fallback. Warns of one that is not modelled.
    StrategyChoice default_strategy();
    /// Under the options here. It lasts as long as this does.
    [[nodiscard]] Forecast forecast(const StrategyChoice& strategy, std::size_t jobs = 1) const {
        return {prepared, on_recorded_platform(prepared, strategy), options, jobs};
    }

    void warn(Notice notice) { prepared.warn(std::move(notice), listener_); }
    /// Of what in the spec does nothing on a device of that capacity.
    void warn_of_idle_settings(const StrategyChoice& strategy, Bytes capacity);
    /// Of what makes any what-if of this trace too low.
    void warn_of_caveat();
    /// Of an exact replay that left its recording, and of a what-if that may be too low or too high.
    void warn_of_doubts(const Report& report);

    /// Null for the model.
    std::unique_ptr<Driver> driver;
    /// Its file, and its device if that file has several. Ready to print.
    std::string name;
    PreparedTrace prepared;
    ReplayOptions options;

private:
    void set_capacity(const RunConditions& conditions);

    Listener listener_;
};

/// An experiment on the model for each GPU of the recording. `is_one_of_several` says that there are other files, so
/// that warnings must name this one. Throws InputError.
std::deque<Experiment> experiments_on_every_gpu(const TraceSource& source, const RunConditions& conditions,
                                                const Listener& listener, bool is_one_of_several);

} // namespace allocsim
