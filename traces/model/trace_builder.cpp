#include "traces/model/trace_builder.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {
namespace {

std::uint32_t dense_id(std::size_t count, const char* what) {
    if (count >= kMaxEvents) [[unlikely]] {
        throw InputError("the trace has more than " + count_of(kMaxEvents, what) + ", the limit; split it");
    }
    return static_cast<std::uint32_t>(count);
}

[[noreturn]] void refuse_frontier() {
    throw InputError("a frontier has more than " + count_of(kMostQueues, "pair") + ", the limit; name each queue once");
}

/// The item's position in the table, to which it is added if it is new. Items whose hashes collide take the next ones.
template <class Table, class Item>
std::uint32_t intern_in(Table& table, IntMap<std::uint32_t>& positions, const Item& item, std::uint64_t hash) {
    for (;; ++hash) {
        const auto [position, is_new] = positions.emplace(hash);
        if (is_new) {
            *position = dense_id(table.size(), "name");
            table.push_back(std::decay_t<decltype(table[0])>(item));
        }
        if (is_new || table[*position] == item) {
            return *position;
        }
    }
}

} // namespace

TraceBuilder::TraceBuilder() {
    trace_.texts.emplace_back();
    trace_.details.push_back({});
}

QueueId TraceBuilder::look_up_queue(std::uint64_t label) {
    const auto [id, added] = queue_ids_.emplace(label);
    if (added) {
        if (trace_.queue_labels.size() == kMostQueues) {
            throw InputError("the trace has more than " + count_of(kMostQueues, "queue") +
                             ", the limit; give streams that never overlap the same number, or split it");
        }
        *id = QueueId{static_cast<std::uint32_t>(trace_.queue_labels.size())};
        trace_.queue_labels.push_back(label);
    }
    return *id;
}

TextId TraceBuilder::text(std::string_view content) {
    return TextId{intern_in(trace_.texts, text_ids_, content, std::hash<std::string_view>{}(content))};
}

std::uint32_t TraceBuilder::intern(const AllocDetail& detail) {
    if (detail == AllocDetail{}) {
        return 0;
    }
    const std::string_view bytes(reinterpret_cast<const char*>(&detail), sizeof detail);
    return intern_in(trace_.details, detail_ids_, detail, std::hash<std::string_view>{}(bytes));
}

[[gnu::always_inline]] inline void TraceBuilder::append(const Event& event) {
    const std::size_t index = dense_id(trace_.events.size(), "event");
    trace_.events.push_back(event);
    if (now_ > Nanos{}) {
        trace_.times.pad_to(index);
        trace_.times.push_back(now_);
    }
}

Slot TraceBuilder::alloc(const NewBlock& block) {
    if (spare_slots_.empty()) {
        spare_slots_.push_back(Slot{static_cast<std::uint32_t>(slot_queues_.size())});
        slot_queues_.emplace_back();
    }
    const Slot slot = spare_slots_.back();
    if (!block.failed) {
        spare_slots_.pop_back();
    }
    slot_queues_[raw(slot)] = block.queue;
    if (block.address) {
        trace_.addresses.pad_to(trace_.name_values.size());
        trace_.addresses.push_back(*block.address);
    }
    trace_.name_values.push_back(block.name.value);
    trace_.name_kinds.push_back(block.name.kind);
    append({.amount = raw(block.size),
            .subject = raw(slot),
            .detail = intern(block.detail),
            .queue = block.queue,
            .op = Op::Alloc,
            .flags = static_cast<std::uint8_t>((block.failed ? Event::kFailed : 0U) |
                                               (block.address ? Event::kHasAddress : 0U))});
    return slot;
}

void TraceBuilder::free(Slot slot, QueueId queue, Frontier after) {
    if (after.size() > kMostQueues) [[unlikely]] {
        refuse_frontier();
    }
    append({.amount = after.empty() ? 0 : trace_.frontiers.size(),
            .subject = raw(slot),
            .detail = static_cast<std::uint32_t>(after.size()),
            .queue = queue,
            .op = Op::Free});
    trace_.frontiers.append(after);
    spare_slots_.push_back(slot);
}

void TraceBuilder::signal(QueueId queue, QueueValue value, bool is_in_flush) {
    append({.amount = raw(value),
            .queue = queue,
            .op = Op::Signal,
            .flags = is_in_flush ? Event::kInFlush : std::uint8_t{0}});
}

void TraceBuilder::wait(QueueId queue, FrontierEntry awaited) {
    append({.amount = raw(awaited.value), .subject = raw(awaited.queue), .queue = queue, .op = Op::Wait});
}

void TraceBuilder::trim(TextId pool) { append({.subject = raw(pool), .op = Op::Trim}); }

void TraceBuilder::disown(TextId pool) { append({.subject = raw(pool), .op = Op::Disown}); }

void TraceBuilder::mark(TextId name) { append({.subject = raw(name), .op = Op::Mark}); }

void TraceBuilder::driver_call(DriverCall call, Address address, Bytes size, QueueId queue) {
    append({.amount = raw(size),
            .subject = raw(call),
            .detail = static_cast<std::uint32_t>(trace_.driver_addresses.size()),
            .queue = queue,
            .op = Op::Driver});
    trace_.driver_addresses.push_back(address);
}

Trace TraceBuilder::finish() && {
    if (trace_.header.start) {
        trace_.start_blocks = trace_.header.start->block_count();
        // A segment needs its queue and its pool, though no event may name them.
        for (const StartSegment& segment : trace_.header.start->segments) {
            queue(segment.queue);
            if (!segment.pool.empty()) {
                text(segment.pool);
            }
        }
    }
    trace_.slot_count = slot_queues_.size();
    return std::move(trace_);
}

} // namespace allocsim
