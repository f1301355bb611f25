#include "sim/studies/audit/latency.hpp"

#include "sim/studies/audit/call_meter.hpp"
#include "sim/studies/audit/latency_tally.hpp"

namespace allocsim {
namespace {

/// Ends a run when the strategy first has that many blocks.
std::optional<Bytes> host_memory_with(std::size_t blocks, const Trace& trace, const StrategyChoice& strategy,
                                      ReplayOptions options, NanoClock clock) {
    struct Reached {};
    CallMeter meter(clock, [&](const TimedCall& call) {
        if (call.kind == StrategyCall::Allocate && call.blocks >= blocks) {
            throw Reached{};
        }
    });
    options.engine.interposer = &meter;
    try {
        run_on_model(trace, strategy, options, {});
    } catch (const Reached&) {
        return meter.host_memory();
    }
    return std::nullopt;
}

} // namespace

Latency find_latency(const Trace& trace, const StrategyChoice& strategy, ReplayOptions options,
                     const std::vector<RunObserver*>& observers, NanoClock clock) {
    std::array<LatencyTally, kStrategyCallNames.size()> times;
    std::size_t most_blocks = 0;
    Latency latency{.clock_overhead = Nanos{kMaxUint64}};
    for (std::size_t run = 0; run < kTimedRuns; ++run) {
        CallMeter meter(clock, [&](const TimedCall& call) {
            times.at(raw(call.kind)).add(call.event, call.time);
            most_blocks = std::max(most_blocks, call.blocks);
        });
        options.engine.interposer = &meter;
        run_on_model(trace, strategy, options, observers);
        options.engine.interposer = nullptr;
        std::ranges::for_each(times, &LatencyTally::end_run);
        latency.clock_overhead = std::min(latency.clock_overhead, meter.clock_overhead());
        latency.host_memory = meter.host_memory();
    }
    for (std::size_t kind = 0; kind < times.size(); ++kind) {
        CallLatency& figures = latency.by_call.at(kind) = times.at(kind).result();
        figures.worst_event = trace.number_in_file(figures.worst_event);
    }
    if (latency.host_memory) {
        latency.host_memory =
            std::max(latency.host_memory, host_memory_with(most_blocks, trace, strategy, options, clock));
    }
    return latency;
}

} // namespace allocsim
