#include "traces/model/lifetimes.hpp"

#include "traces/model/timelines.hpp"

#include <queue>

namespace allocsim {

std::vector<Lifetime> lifetimes_of(const Trace& trace) {
    using Awaited = std::pair<QueueValue, BlockId>;
    using LowestFirst = std::priority_queue<Awaited, std::vector<Awaited>, std::greater<>>;

    std::vector<Lifetime> lifetimes;
    std::vector<BlockId> live(trace.slot_count);
    Timelines timelines(trace.queue_labels.size());
    // For the queues' twins too, on which a retire lag counts.
    std::vector<LowestFirst> awaited(timelines.size());
    const auto end_awaited = [&](LowestFirst& blocks, QueueValue reached, std::size_t index) {
        for (; !blocks.empty() && blocks.top().first <= reached; blocks.pop()) {
            lifetimes[raw(blocks.top().second)].upper = index;
        }
    };
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Alloc) {
            live[raw(event.slot())] = BlockId{static_cast<std::uint32_t>(lifetimes.size())};
            lifetimes.push_back({index, event.failed() ? index + 1 : trace.events.size()});
        } else if (event.op == Op::Free) {
            const BlockId block = live[raw(event.slot())];
            lifetimes[raw(block)].upper = index;
            for (const FrontierEntry entry : trace.frontier(event)) {
                if (!timelines.is_signalled(entry)) {
                    awaited[raw(entry.queue)].emplace(entry.value, block);
                }
            }
        } else if (event.op == Op::Signal) {
            timelines.signal(event.queue, event.value());
            end_awaited(awaited[raw(event.queue)], event.value(), index);
        }
    }
    for (LowestFirst& blocks : awaited) {
        end_awaited(blocks, QueueValue{kMaxUint64}, trace.events.size());
    }
    return lifetimes;
}

} // namespace allocsim
