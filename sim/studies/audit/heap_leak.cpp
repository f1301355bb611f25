#include "sim/studies/audit/heap_leak.hpp"

#include "sim/studies/audit/answers.hpp"
#include "sim/studies/fuzz/recovery.hpp"
#include "traces/base/errors.hpp"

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

bool new_heap_serves(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options, Bytes size,
                     Bytes align = 1_B, QueueId queue = {}) {
    Trace lone = blank_like(trace);
    append_request(lone, size, align, queue);
    try {
        const Placement answer = answers_in(lone, strategy, options).front();
        return answer.status == Status::Ok && answer.length >= size;
    } catch (const InputError&) {
        // It cannot start on so small a device.
        return false;
    }
}

ReplayOptions on_device(ReplayOptions options, Bytes capacity) {
    options.device.capacity = capacity;
    return options;
}

} // namespace

std::optional<HeapLeak> find_heap_leak(const Trace& trace, const StrategyChoice& strategy,
                                       const ReplayOptions& options) {
    const Bytes given = options.device.capacity;
    const TightFit tight = find_tight_fit(given, options.device.page_size, [&](Bytes size, Bytes capacity) {
        return new_heap_serves(trace, strategy, on_device(options, capacity), size);
    });
    Trace longer = until_empty(trace);
    if (tight.block > 0_B) {
        append_request(longer, tight.block, 1_B, QueueId{});
    }
    const auto leak_on = [&](Bytes capacity) -> std::optional<HeapLeak> {
        const ReplayOptions run = on_device(options, capacity);
        for (const std::size_t index : refusals_when_empty(longer, answers_in(longer, strategy, run))) {
            const Event& request = longer.events[index];
            if (const Bytes align = longer.detail(request).align;
                new_heap_serves(trace, strategy, run, request.size(), align, request.queue)) {
                return HeapLeak{index < trace.events.size() ? std::optional{trace.number_in_file(index)} : std::nullopt,
                                request.size(), align, capacity < given ? std::optional{capacity} : std::nullopt};
            }
        }
        return std::nullopt;
    };
    const std::optional<HeapLeak> leak = leak_on(given);
    return leak || tight.capacity == given ? leak : leak_on(tight.capacity);
}

} // namespace allocsim
