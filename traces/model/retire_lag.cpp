#include "traces/model/retire_lag.hpp"

#include "traces/model/timelines.hpp"

#include <deque>

namespace allocsim {

Trace with_retire_lag(Trace trace, Nanos lag) {
    struct DueSignal {
        Nanos time;
        FrontierEntry entry;
    };
    std::deque<DueSignal> due;
    Column<Event> events;
    Column<Nanos> times;
    const auto signal_until = [&](Nanos now) {
        for (; !due.empty() && due.front().time <= now; due.pop_front()) {
            const FrontierEntry entry = due.front().entry;
            trace.added_events.push_back(events.size());
            events.push_back({.amount = raw(entry.value), .queue = entry.queue, .op = Op::Signal});
            times.push_back(due.front().time);
        }
    };

    std::uint64_t lagged_frees = 0;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        Event event = trace.events[index];
        const Nanos now = trace.time(index);
        signal_until(now);
        if (event.op == Op::Free && trace.frontier(event).empty()) {
            const FrontierEntry entry{lag_twin(event.queue, trace.queue_labels.size()), QueueValue{++lagged_frees}};
            event.amount = trace.frontiers.size();
            event.detail = 1;
            trace.frontiers.push_back(entry);
            due.push_back({saturating_add(now, lag), entry});
        }
        events.push_back(event);
        times.push_back(now);
    }
    signal_until(Nanos{kMaxUint64});
    trace.events = std::move(events);
    trace.times = std::move(times);
    return trace;
}

} // namespace allocsim
