#pragma once

#include "sim/hardware/record/device_trace.hpp"

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

namespace allocsim {

/// Turns a process's streams and events into queues, signals and waits.
///
/// A driver's waits are transitive, and a trace's are not. So every stream and event carries all that comes before it,
/// and one call may become a wait or a signal for several queues.
class StreamOrder {
public:
    /// How far each queue must have come.
    using Clock = std::map<QueueId, QueueValue>;

    StreamOrder(DeviceTrace& trace, const ProcessLog& log) : trace_(trace), log_(log) {}

    void create_stream(const raw_log::Record& record);
    void record_event(const raw_log::Record& record);
    void forget_event(const raw_log::Record& record) { events_.erase(record.object); }
    void wait_for_event(const raw_log::Record& record);
    void begin_capture(const raw_log::Record& record);
    void end_capture(const raw_log::Record& record);
    /// Whether the record's stream only builds a graph.
    bool is_captured(const raw_log::Record& record) { return open_captures_.contains(stream_of(record).capture); }

    /// Puts a request into the record's stream.
    QueueId enqueue_request(const raw_log::Record& record);
    /// Puts a free into the record's stream, and returns the point at which it is done.
    FrontierEntry enqueue_free(const raw_log::Record& record);
    /// Kernels are not seen, so queues advance only once something was allocated or freed. That keeps a million
    /// synchronisations around a few blocks from becoming a million events.
    void note_block_event() { ++block_events_; }

    /// What a synchronising call waits for, if it begins now.
    Clock awaited_by(const raw_log::Record& record);
    /// All unfinished work in a context, or in the whole process.
    Clock unfinished(std::optional<std::uint64_t> context);
    void signal(const Clock& clock);

private:
    using StreamIndex = std::size_t;

    struct Stream {
        StreamIndex index = 0;
        std::uint64_t context = 0;
        /// Whether it and its context's legacy stream wait for each other.
        bool is_blocking = false;
        bool is_legacy = false;
        /// Streams of other devices get no queue, but pass order on.
        bool is_in_trace = false;
        std::optional<QueueId> queue{};
        QueueValue value{};
        std::uint64_t block_events_at_value = 0;
        std::uint64_t capture = 0;
        Clock clock{};
    };

    struct RecordedEvent {
        Clock clock;
        std::uint64_t capture = 0;
    };

    Stream& stream_of(const raw_log::Record& record);
    Stream& default_stream(const raw_log::Record& record, std::uint32_t thread);
    Stream& add_stream(const raw_log::Record& record);
    QueueId queue_of(Stream& stream);
    void order_with_legacy(Stream& stream);
    void follow(Stream& stream, const Clock& clock);
    void advance(Stream& stream);
    const Clock& checkpoint(Stream& stream);
    void drop_signalled(Clock& clock);

    DeviceTrace& trace_;
    const ProcessLog& log_;
    std::deque<Stream> streams_;
    std::unordered_map<std::uint64_t, StreamIndex> by_handle_;
    /// By context and thread; the legacy stream is that of thread 0.
    std::map<std::pair<std::uint64_t, std::uint32_t>, StreamIndex> defaults_;
    /// By context: the blocking streams with work that the legacy stream does not follow yet.
    std::map<std::uint64_t, std::set<StreamIndex>> ahead_of_legacy_;
    /// Has every stream whose clock is not empty.
    std::set<StreamIndex> busy_;
    std::unordered_map<std::uint64_t, RecordedEvent> events_;
    std::set<std::uint64_t> open_captures_;
    std::uint64_t captures_ = 0;
    std::uint64_t block_events_ = 0;
    Clock signalled_;
};

} // namespace allocsim
