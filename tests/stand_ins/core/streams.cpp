#include "tests/stand_ins/core/streams.hpp"

#include <algorithm>
#include <utility>

namespace stand_in {
namespace {

Status poll(Point point, bool& was_queried) {
    if (!point.is_done() && !std::exchange(was_queried, true)) {
        return kNotReady;
    }
    was_queried = false;
    point.reach();
    return kSuccess;
}

} // namespace

bool Point::is_done() const { return stream->done >= count; }

void Point::reach() const {
    while (!is_done()) {
        stream->work.front()();
        stream->work.pop_front();
        ++stream->done;
    }
}

void Clock::merge(const Clock& other) {
    for (const auto& [stream, count] : other.counts) {
        counts[stream] = std::max(counts[stream], count);
    }
}

bool Clock::covers(Point point) const {
    const auto found = counts.find(point.stream->id);
    return found != counts.end() && found->second >= point.count;
}

Status Streams::create(int device, unsigned flags, Handle* result) {
    require(flags <= 1, "unknown stream flags");
    Stream& stream = add(device, flags == 0);
    created_[stream.id] = &stream;
    return give(result, stream.id);
}

Status Streams::destroy(Handle stream) {
    require(created_.erase(stream) == 1, "unknown or destroyed stream");
    return kSuccess;
}

Stream& Streams::find(int device, Handle stream) {
    if (stream > kPerThread) {
        return *known(created_, stream, "unknown or destroyed stream");
    }
    static thread_local std::map<int, Stream*> per_thread;
    Stream*& found = (stream == kPerThread ? per_thread : legacy_)[device];
    if (found == nullptr) {
        found = &add(device, true);
    }
    return *found;
}

Point Streams::enqueue(Stream& stream, std::function<void()> work) {
    follow_default_streams(stream);
    return push(stream, std::move(work));
}

void Streams::wait(Stream& stream, const Mark& mark) {
    push(stream, [point = mark.point] { point.reach(); });
    stream.clock.merge(mark.clock);
}

Status Streams::query(Stream& stream) {
    follow_default_streams(stream);
    return poll(stream.end().point, stream.was_queried);
}

Status Streams::create_event(Handle* result) { return give(result, events_.try_emplace(new_handle()).first->first); }

Status Streams::destroy_event(Handle event) {
    require(events_.erase(event) == 1, "unknown or destroyed event");
    return kSuccess;
}

Status Streams::record(Handle event, Stream& stream) {
    enqueue(stream, [] {});
    find_event(event) = {stream.end()};
    return kSuccess;
}

Status Streams::wait_event(Stream& stream, Handle event) {
    if (const auto& mark = find_event(event).mark) {
        wait(stream, *mark);
    }
    return kSuccess;
}

Status Streams::query_event(Handle event) {
    Event& found = find_event(event);
    return found.mark ? poll(found.mark->point, found.was_queried) : kSuccess;
}

void Streams::synchronise(Stream& stream) {
    follow_default_streams(stream);
    stream.end().point.reach();
    synchronised_.merge(stream.clock);
}

void Streams::synchronise_event(Handle event) {
    if (const auto& mark = find_event(event).mark) {
        mark->point.reach();
        synchronised_.merge(mark->clock);
    }
}

void Streams::synchronise_device(int device) {
    // The stream used last runs first, against the order in which the host queued the work.
    std::map<std::uint64_t, Stream*, std::greater<>> order;
    for (Stream& stream : all_) {
        if (stream.device == device) {
            order[stream.last_used] = &stream;
        }
    }
    for (const auto& [last_used, stream] : order) {
        synchronise(*stream);
    }
}

Stream& Streams::add(int device, bool is_blocking) {
    return all_.emplace_back(Stream{new_handle(), device, is_blocking});
}

Point Streams::push(Stream& stream, std::function<void()> work) {
    stream.work.push_back(std::move(work));
    stream.last_used = ++pushes_;
    return {&stream, stream.clock.counts[stream.id] = stream.done + stream.work.size()};
}

void Streams::follow_default_streams(Stream& stream) {
    const Stream* legacy = legacy_[stream.device];
    if (legacy == nullptr || !stream.is_blocking) {
        return;
    }
    for (Stream& other : all_) {
        if (other.device == stream.device && other.is_blocking && (&stream == legacy) != (&other == legacy) &&
            other.last_used != 0 && !stream.clock.covers(other.end().point)) {
            wait(stream, other.end());
        }
    }
}

} // namespace stand_in
