#include "traces/trace_builder.hpp"

#include "traces/support/errors.hpp"
#include "traces/support/quantities.hpp"

namespace allocsim {
namespace {

std::uint32_t dense_id(std::size_t count, const char* what) {
    if (count >= kMaxEvents) [[unlikely]] {
        throw InputError("the trace has more than " + count_of(kMaxEvents, what) + "; split it");
    }
    return static_cast<std::uint32_t>(count);
}

} // namespace

TraceBuilder::TraceBuilder() : texts_(1) { trace_.details.push_back({}); }

QueueId TraceBuilder::look_up_queue(std::uint64_t label) {
    const auto [id, added] = queue_ids_.emplace(label);
    if (added) {
        *id = QueueId{dense_id(trace_.queue_labels.size(), "queue")};
        trace_.queue_labels.push_back(label);
    }
    return *id;
}

TextId TraceBuilder::text(std::string_view content) {
    if (const auto known = text_ids_.find(content); known != text_ids_.end()) {
        return known->second;
    }
    const TextId id{dense_id(texts_.size(), "name")};
    text_ids_.emplace(texts_.emplace_back(content), id);
    return id;
}

std::uint32_t TraceBuilder::intern(const AllocDetail& detail) {
    if (detail == AllocDetail{}) {
        return 0;
    }
    const auto [entry, added] = detail_ids_.try_emplace(detail, static_cast<std::uint32_t>(trace_.details.size()));
    if (added) {
        trace_.details.push_back(detail);
    }
    return entry->second;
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
    append({.amount = after.empty() ? 0 : trace_.frontiers.size(),
            .subject = raw(slot),
            .detail = dense_id(after.size(), "frontier pair"),
            .queue = queue,
            .op = Op::Free});
    trace_.frontiers.append(after);
    spare_slots_.push_back(slot);
}

void TraceBuilder::signal(QueueId queue, QueueValue value) {
    append({.amount = raw(value), .queue = queue, .op = Op::Signal});
}

void TraceBuilder::wait(QueueId queue, FrontierEntry awaited) {
    append({.amount = raw(awaited.value), .subject = raw(awaited.queue), .queue = queue, .op = Op::Wait});
}

void TraceBuilder::trim() { append({.op = Op::Trim}); }

void TraceBuilder::mark(std::string_view name) { append({.subject = raw(text(name)), .op = Op::Mark}); }

void TraceBuilder::driver_call(DriverCall call, Address address, Bytes size, QueueId queue) {
    append({.amount = raw(size),
            .subject = raw(call),
            .detail = static_cast<std::uint32_t>(trace_.driver_addresses.size()),
            .queue = queue,
            .op = Op::Driver});
    trace_.driver_addresses.push_back(address);
}

Trace TraceBuilder::finish() && {
    trace_.texts.assign(std::make_move_iterator(texts_.begin()), std::make_move_iterator(texts_.end()));
    trace_.slot_count = slot_queues_.size();
    return std::move(trace_);
}

} // namespace allocsim
