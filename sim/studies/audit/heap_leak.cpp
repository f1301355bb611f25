#include "sim/studies/audit/heap_leak.hpp"

#include "sim/studies/audit/answers.hpp"
#include "sim/studies/fuzz/recovery.hpp"

#include <bit>

namespace allocsim {
namespace {

/// With the same queues, and no events.
Trace blank_like(const Trace& trace) {
    Trace blank;
    blank.queue_labels = trace.queue_labels;
    blank.queue_labels.pad_to(1);
    blank.texts = {""};
    blank.slot_count = 1;
    return blank;
}

/// In slot 0, which must be free.
void append_request(Trace& trace, Bytes size, Bytes align, QueueId queue) {
    trace.events.push_back({.amount = raw(size),
                            .detail = static_cast<std::uint32_t>(trace.details.size()),
                            .queue = queue,
                            .op = Op::Alloc});
    trace.details.push_back({.align = align});
    trace.name_values.push_back(0);
}

void free_live_blocks(Trace& trace) {
    std::vector<std::optional<QueueId>> live(trace.slot_count);
    for (const Event& event : trace.events) {
        if (event.op == Op::Free || (event.op == Op::Alloc && !event.failed())) {
            live[raw(event.slot())] = event.op == Op::Alloc ? std::optional{event.queue} : std::nullopt;
        }
    }
    for (std::uint32_t slot = 0; slot < live.size(); ++slot) {
        if (const std::optional<QueueId> queue = live[slot]) {
            trace.events.push_back({.subject = slot, .queue = *queue, .op = Op::Free});
        }
    }
}

void retire_queues(Trace& trace) {
    std::map<QueueId, QueueValue> highest;
    for (const FrontierEntry entry : trace.frontiers) {
        highest[entry.queue] = std::max(highest[entry.queue], entry.value);
    }
    for (const auto& [queue, value] : highest) {
        trace.events.push_back({.amount = raw(value), .queue = queue, .op = Op::Signal});
    }
}

/// The trace, and then what leaves nothing live or busy. It has no pools, since those may keep what they had.
Trace until_empty(const Trace& trace) {
    Trace longer = blank_like(trace);
    longer.events.reserve(trace.events.size() + trace.slot_count + 2 * trace.queue_labels.size() + 1);
    longer.events.append(trace.events);
    longer.name_values = trace.name_values;
    longer.details = trace.details;
    longer.frontiers = trace.frontiers;
    longer.texts = trace.texts;
    longer.slot_count = std::max<std::size_t>(trace.slot_count, 1);
    for (AllocDetail& detail : longer.details.values()) {
        detail.pool = TextId::None;
    }
    free_live_blocks(longer);
    retire_queues(longer);
    return longer;
}

class NewHeap {
public:
    NewHeap(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options)
        : trace_(trace), strategy_(strategy), options_(options) {}

    [[nodiscard]] bool serves(Bytes size, Bytes align = 1_B, QueueId queue = {}) const {
        Trace lone = blank_like(trace_);
        append_request(lone, size, align, queue);
        const Placement answer = answers_in(lone, strategy_, options_).front();
        return answer.status == Status::Ok && answer.length >= size;
    }

    /// Bit by bit, so that it also finds one for a strategy that takes only round sizes. 0 if there is none.
    [[nodiscard]] Bytes largest_served() const {
        const Bytes whole = round_down(options_.device.capacity, options_.device.page_size);
        if (whole == 0_B || serves(whole)) {
            return whole;
        }
        Bytes largest;
        for (std::uint64_t bit = std::bit_floor(raw(whole)); bit > 0; bit /= 2) {
            if (const Bytes size = largest + Bytes{bit}; size < whole && serves(size)) {
                largest = size;
            }
        }
        return largest;
    }

private:
    const Trace& trace_;
    const StrategyChoice& strategy_;
    const ReplayOptions& options_;
};

} // namespace

std::optional<HeapLeak> find_heap_leak(const Trace& trace, const StrategyChoice& strategy,
                                       const ReplayOptions& options) {
    const NewHeap new_heap(trace, strategy, options);
    const Bytes largest = new_heap.largest_served();
    Trace longer = until_empty(trace);
    if (largest > 0_B) {
        append_request(longer, largest, 1_B, QueueId{});
    }
    const std::vector<Placement> answers = answers_in(longer, strategy, options);
    // A refusal within the trace says more, since it tells by when the memory was lost.
    if (const std::optional<std::size_t> index = least_refusal_when_empty(longer, answers);
        index && *index < trace.events.size()) {
        const Event& request = trace.events[*index];
        if (const Bytes align = trace.detail(request).align; new_heap.serves(request.size(), align, request.queue)) {
            return HeapLeak{trace.number_in_file(*index), request.size(), align};
        }
    }
    if (largest > 0_B && answers.back().status != Status::Ok) {
        return HeapLeak{std::nullopt, largest, 1_B};
    }
    return std::nullopt;
}

} // namespace allocsim
