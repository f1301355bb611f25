#include "sim/analysis/history/history_recorder.hpp"

namespace allocsim {

Tick end_tick(const Trace& trace) {
    return tick_after(trace.events.size() - trace.start_blocks - trace.added_events.size());
}

Flow HistoryRecorder::take(const RunChunk& chunk) {
    auto placement = chunk.placements.begin();
    auto note = chunk.notes.begin();
    const auto take_notes_before = [&](Moment moment) {
        for (; note != chunk.notes.end() && note->moment < moment; ++note) {
            on_note(*note);
        }
    };
    for (std::size_t index = chunk.first_event; index < chunk.end_event; ++index) {
        enter(index);
        take_notes_before(after(index));
        const Event& event = trace_.events[index];
        if (event.op == Op::Alloc) {
            on_alloc(index, *placement++);
        } else if (event.op == Op::Free) {
            heap_->free(index, trace_.frontier(event));
        } else if (event.op == Op::Signal) {
            heap_->signal({event.queue, event.value()});
        }
        take_notes_before(before(index + 1));
    }
    // A start state without blocks has notes and no event.
    take_notes_before(Moment{kMaxUint64});
    return Flow::Continue;
}

/// An added signal shares the tick of the event after it, since `--at` shows the heap before it.
void HistoryRecorder::enter(std::size_t event) {
    const Tick tick = event < trace_.start_blocks ? Tick::Start : tick_after(event - trace_.start_blocks - added_);
    if (added_ < trace_.added_events.size() && trace_.added_events[added_] == event) {
        ++added_;
    }
    if (tick != now_) {
        settle();
        now_ = tick;
        heap_->move_to(tick);
    }
}

void HistoryRecorder::settle() {
    Sample sample = heap_->sample();
    sample.is_settled = true;
    sampler_.offer(sample);
    if (viewer_) {
        viewer_(sample);
    }
}

void HistoryRecorder::on_alloc(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    heap_->grant(event, placement);
    if (placement.status == Status::Ok) {
        if (request.failed()) {
            sampler_.offer(heap_->sample());
            heap_->free(event, {});
        }
    } else if (placement.status != Status::Rejected) {
        sampler_.add_incident(IncidentKind::OutOfMemory, now_, raw(request.size()));
    } else if (request.size() > 0_B) {
        sampler_.add_incident(IncidentKind::Rejected, now_, raw(request.size()));
    }
}

void HistoryRecorder::on_note(const Note& note) {
    if (const auto* call = std::get_if<DeviceCall>(&note.what)) {
        heap_->call(*call);
        if (call->kind == CallKind::Reserve || call->kind == CallKind::Map) {
            sampler_.offer(heap_->sample());
        }
    } else if (const auto* stall = std::get_if<Stall>(&note.what)) {
        sampler_.add_incident(IncidentKind::Stall, now_, raw(stall->duration));
        heap_->signal(stall->reached);
    }
}

RunHistory HistoryRecorder::finish() {
    RunHistory history;
    history.end = end_tick(trace_);
    // Signals that were added after the last event are beyond the picture.
    if (now_ < history.end) {
        settle();
    }
    history.timeline = sampler_.finish();
    heap_->finish(history);
    return history;
}

} // namespace allocsim
