#include "sim/hardware/record/stream_order.hpp"

namespace allocsim {

void StreamOrder::create_stream(const raw_log::Record& record) {
    // The handle may have been another stream's, whose work may still be running: this is a new queue.
    Stream& stream = add_stream(record);
    stream.is_blocking = (record.object & raw_log::kNonBlockingFlag) == 0;
    by_handle_[record.stream] = stream.index;
}

void StreamOrder::record_event(const raw_log::Record& record) {
    Stream& stream = stream_of(record);
    if (is_captured(record)) {
        // An external event is recorded whenever its graph runs, which is not seen. Waiting for it joins no capture.
        const bool is_external = (record.size & raw_log::kExternalEventFlag) != 0;
        events_[record.object] = {{}, is_external ? 0 : stream.capture};
        return;
    }
    order_with_legacy(stream);
    events_[record.object] = {checkpoint(stream)};
}

void StreamOrder::wait_for_event(const raw_log::Record& record) {
    const auto event = events_.find(record.object);
    if (event == events_.end() || is_captured(record)) {
        return;
    }
    Stream& stream = stream_of(record);
    if (open_captures_.contains(event->second.capture)) {
        stream.capture = event->second.capture;
        return;
    }
    order_with_legacy(stream);
    follow(stream, event->second.clock);
}

void StreamOrder::begin_capture(const raw_log::Record& record) {
    stream_of(record).capture = ++captures_;
    open_captures_.insert(captures_);
}

void StreamOrder::end_capture(const raw_log::Record& record) { open_captures_.erase(stream_of(record).capture); }

QueueId StreamOrder::enqueue_request(const raw_log::Record& record) {
    Stream& stream = stream_of(record);
    stream.is_in_trace = true;
    order_with_legacy(stream);
    return queue_of(stream);
}

FrontierEntry StreamOrder::enqueue_free(const raw_log::Record& record) {
    const QueueId queue = enqueue_request(record);
    Stream& stream = stream_of(record);
    advance(stream);
    return {queue, stream.value};
}

StreamOrder::Clock StreamOrder::awaited_by(const raw_log::Record& record) {
    using raw_log::Kind;
    if (record.kind == Kind::EventDone) {
        const auto event = events_.find(record.object);
        return event != events_.end() ? event->second.clock : Clock{};
    }
    if (record.kind == Kind::ContextDone) {
        const Clock clock = unfinished(record.context);
        return clock.empty() ? checkpoint(default_stream(record, 0)) : clock;
    }
    Stream& stream = stream_of(record);
    if (is_captured(record)) {
        return {};
    }
    // A blocking stream waits for the legacy one only when it is given work.
    if (stream.is_legacy || record.kind == Kind::CopyDone) {
        order_with_legacy(stream);
    }
    return checkpoint(stream);
}

StreamOrder::Clock StreamOrder::unfinished(std::optional<std::uint64_t> context) {
    Clock all;
    for (auto index = busy_.begin(); index != busy_.end();) {
        Stream& stream = streams_[*index];
        drop_signalled(stream.clock);
        if (context.value_or(stream.context) == stream.context) {
            for (const auto& [queue, value] : stream.clock) {
                all[queue] = std::max(all[queue], value);
            }
        }
        index = stream.clock.empty() ? busy_.erase(index) : std::next(index);
    }
    return all;
}

void StreamOrder::signal(const Clock& clock) {
    for (const auto& [queue, value] : clock) {
        if (value > signalled_[queue]) {
            signalled_[queue] = value;
            trace_.builder().signal(queue, value);
        }
    }
}

StreamOrder::Stream& StreamOrder::stream_of(const raw_log::Record& record) {
    if (record.stream == raw_log::kLegacyStream || record.stream == raw_log::kPerThreadStream) {
        return default_stream(record, record.stream == raw_log::kLegacyStream ? 0 : record.thread);
    }
    const auto [known, is_new] = by_handle_.try_emplace(record.stream, streams_.size());
    return is_new ? add_stream(record) : streams_[known->second];
}

StreamOrder::Stream& StreamOrder::default_stream(const raw_log::Record& record, std::uint32_t thread) {
    const auto [known, is_new] = defaults_.try_emplace({record.context, thread}, streams_.size());
    Stream& stream = is_new ? add_stream(record) : streams_[known->second];
    stream.is_legacy = thread == 0;
    stream.is_blocking = thread != 0;
    return stream;
}

StreamOrder::Stream& StreamOrder::add_stream(const raw_log::Record& record) {
    return streams_.emplace_back(Stream{.index = streams_.size(),
                                        .context = record.context,
                                        .is_in_trace = log_.device_name(record.device) == trace_.device()});
}

QueueId StreamOrder::queue_of(Stream& stream) {
    if (!stream.queue) {
        stream.queue = trace_.new_queue();
    }
    return *stream.queue;
}

void StreamOrder::order_with_legacy(Stream& stream) {
    if (stream.is_legacy) {
        for (const StreamIndex index : std::exchange(ahead_of_legacy_[stream.context], {})) {
            follow(stream, streams_[index].clock);
        }
    } else if (stream.is_blocking) {
        ahead_of_legacy_[stream.context].insert(stream.index);
        if (const auto legacy = defaults_.find({stream.context, 0}); legacy != defaults_.end()) {
            follow(stream, streams_[legacy->second].clock);
        }
    }
}

void StreamOrder::follow(Stream& stream, const Clock& clock) {
    for (const auto& [queue, value] : clock) {
        if (value > signalled_[queue] && value > stream.clock[queue]) {
            stream.clock[queue] = value;
            busy_.insert(stream.index);
            if (stream.is_in_trace) {
                trace_.builder().wait(queue_of(stream), {queue, value});
            }
        }
    }
}

void StreamOrder::advance(Stream& stream) {
    stream.value = QueueValue{raw(stream.value) + 1};
    stream.block_events_at_value = block_events_;
    stream.clock[queue_of(stream)] = stream.value;
    busy_.insert(stream.index);
}

/// All that the stream's work so far comes after, that work included.
const StreamOrder::Clock& StreamOrder::checkpoint(Stream& stream) {
    if (stream.is_in_trace && stream.block_events_at_value != block_events_) {
        advance(stream);
    }
    drop_signalled(stream.clock);
    return stream.clock;
}

void StreamOrder::drop_signalled(Clock& clock) {
    std::erase_if(clock, [&](const auto& entry) { return entry.second <= signalled_[entry.first]; });
}

} // namespace allocsim
