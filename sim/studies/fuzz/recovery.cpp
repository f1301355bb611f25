#include "sim/studies/fuzz/recovery.hpp"

#include "sim/engine/frontier_watch.hpp"

namespace allocsim {

std::optional<std::size_t> least_refusal_when_empty(const Trace& trace, std::span<const Placement> placements) {
    Timelines timelines(trace.queue_labels.size());
    FrontierWatch<bool> busy(timelines);
    std::vector<bool> is_granted(trace.slot_count);
    std::size_t occupied = 0;
    std::optional<std::size_t> least;
    const auto weight = [&](const Event& request) { return std::pair{trace.detail(request).align, request.size()}; };

    auto placement = placements.begin();
    for (std::size_t index = 0; index < trace.events.size() && placement != placements.end(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Alloc) {
            if (trace.detail(event).pool != TextId::None) {
                break;
            }
            const Status status = placement++->status;
            const bool lacks_memory = status == Status::OutOfMemory || status == Status::OverLimit;
            if (lacks_memory && occupied == 0 && (!least || weight(event) < weight(trace.events[*least]))) {
                least = index;
            }
            is_granted[raw(event.slot())] = status == Status::Ok;
            occupied += status == Status::Ok && !event.failed() ? 1U : 0U;
        } else if (event.op == Op::Free && is_granted[raw(event.slot())]) {
            occupied -= busy.hold(true, trace.frontier(event)) ? 0U : 1U;
        } else if (event.op == Op::Signal && timelines.signal(event.queue, event.value())) {
            busy.advance(event.queue, [&](bool /*item*/) { --occupied; });
        }
    }
    return least;
}

} // namespace allocsim
