#pragma once

#include "traces/support/int_map.hpp"
#include "traces/trace.hpp"

#include <deque>
#include <map>
#include <unordered_map>

namespace allocsim {

struct NewBlock {
    BlockName name;
    Bytes size;
    QueueId queue{};
    AllocDetail detail{};
    std::optional<Address> address{};
    bool failed = false;
};

/// Appends events to a trace, and makes its dense ids. The caller frees only slots that are live.
class TraceBuilder {
public:
    TraceBuilder();

    TraceHeader& header() { return trace_.header; }
    [[nodiscard]] bool empty() const { return trace_.events.empty(); }
    [[nodiscard]] std::size_t event_count() const { return trace_.events.size(); }

    /// Most traces have one queue, so this and `queue_of` answer for it without touching a table.
    QueueId queue(std::uint64_t label) {
        return !trace_.queue_labels.empty() && trace_.queue_labels[0] == label ? QueueId{0} : look_up_queue(label);
    }
    TextId text(std::string_view content);
    /// The queue that allocated a live block.
    [[nodiscard]] QueueId queue_of(Slot slot) const {
        return trace_.queue_labels.size() == 1 ? QueueId{0} : slot_queues_[raw(slot)];
    }

    /// Sets the time of the events that follow. Time never falls.
    void advance_to(Nanos time) { now_ = std::max(now_, time); }

    Slot alloc(const NewBlock& block);
    void free(Slot slot, QueueId queue, Frontier after = {});
    void signal(QueueId queue, QueueValue value);
    void wait(QueueId queue, FrontierEntry awaited);
    void trim();
    void mark(std::string_view name);
    void driver_call(DriverCall call, Address address, Bytes size, QueueId queue);

    Trace finish() &&;

private:
    QueueId look_up_queue(std::uint64_t label);
    void append(const Event& event);
    std::uint32_t intern(const AllocDetail& detail);

    Trace trace_;
    Nanos now_;
    IntMap<QueueId> queue_ids_;
    std::deque<std::string> texts_; // A deque, because the keys below point into it.
    std::unordered_map<std::string_view, TextId> text_ids_;
    std::map<AllocDetail, std::uint32_t> detail_ids_;
    std::vector<QueueId> slot_queues_;
    std::vector<Slot> spare_slots_;
};

} // namespace allocsim
