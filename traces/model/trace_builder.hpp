#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/model/trace.hpp"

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
    [[nodiscard]] const std::string& text_of(TextId id) const { return trace_.text(id); }
    [[nodiscard]] std::uint64_t label_of(QueueId queue) const { return trace_.queue_labels[raw(queue)]; }
    /// The queue that allocated a live block.
    [[nodiscard]] QueueId queue_of(Slot slot) const {
        return trace_.queue_labels.size() == 1 ? QueueId{0} : slot_queues_[raw(slot)];
    }

    [[nodiscard]] Nanos now() const { return now_; }
    /// Sets the time of the events that follow. Time never falls.
    void advance_to(Nanos time) { now_ = std::max(now_, time); }

    Slot alloc(const NewBlock& block);
    void free(Slot slot, QueueId queue, Frontier after = {});
    void signal(QueueId queue, QueueValue value, bool is_in_flush = false);
    void wait(QueueId queue, FrontierEntry awaited);
    void trim(TextId pool = TextId::None);
    void disown(TextId pool);
    void mark(std::string_view name) { mark(text(name)); }
    void mark(TextId name);
    void driver_call(DriverCall call, Address address, Bytes size, QueueId queue);

    /// If the header has a start state, the first events must be the allocs of its blocks.
    Trace finish() &&;

private:
    QueueId look_up_queue(std::uint64_t label);
    void append(const Event& event);
    std::uint32_t intern(const AllocDetail& detail);

    Trace trace_;
    Nanos now_;
    IntMap<QueueId> queue_ids_;
    // Positions in the trace's tables, by a hash of the content.
    IntMap<std::uint32_t> text_ids_;
    IntMap<std::uint32_t> detail_ids_;
    std::vector<QueueId> slot_queues_;
    std::vector<Slot> spare_slots_;
};

} // namespace allocsim
