#include "sim/analysis/run_analysis.hpp"
#include "sim/analysis/oom_cause.hpp"
#include "sim/engine/adoption.hpp"
#include "strategies/models/registry.hpp"

#include <bit>

namespace allocsim {
namespace {

constexpr std::size_t kPrefetchDistance = 8;

Owner owner_of(const Trace& trace, const Event& request) {
    return {request.queue, plain_pool(trace, trace.detail(request).pool)};
}

} // namespace

void RunAnalysis::start(const RunStart& start) {
    start_ = start;
    ledger_ = std::make_unique<Ledger>(trace_, start);
    if (verify_ == Verify::Yes) {
        verifier_ = std::make_unique<Verifier>(trace_, *ledger_);
    }
}

Flow RunAnalysis::take(const RunChunk& chunk) {
    RunChunk rest = chunk;
    for (; !moments_.empty() && moments_.front() < chunk.end_event; moments_ = moments_.subspan(1)) {
        take_until(rest, moments_.front() + 1);
        asked_pictures_.push_back({moments_.front(), ledger_->present_footprint()});
    }
    take_until(rest, chunk.end_event);
    // A start state without blocks has notes and no event.
    for (const Note& note : rest.notes) {
        on_note(note);
    }
    return Flow::Continue;
}

void RunAnalysis::take_until(RunChunk& chunk, std::size_t end) {
    auto placement = chunk.placements.begin();
    auto note = chunk.notes.begin();
    const Slot past_slots{static_cast<std::uint32_t>(trace_.slot_count)};
    const auto take_notes_before = [&](Moment moment) {
        for (; note != chunk.notes.end() && note->moment < moment; ++note) {
            on_note(*note);
        }
    };
    for (std::size_t index = chunk.first_event; index < end; ++index) {
        trace_.events.prefetch_after(index);
        // Whatever the kind of event, since a test of that would cost more than a needless fetch.
        const Slot coming = std::min(trace_.events[std::min(index + kPrefetchDistance, end - 1)].slot(), past_slots);
        ledger_->prefetch(coming);
        if (verifier_) {
            verifier_->prefetch(coming);
        }
        take_notes_before(after(index));
        const Event& event = trace_.events[index];
        if (event.op == Op::Alloc) {
            if (verifier_) {
                verifier_->prefetch({placement, chunk.placements.end()});
            }
            on_alloc(index, *placement++);
        } else if (event.op == Op::Free) {
            on_free(event.slot(), trace_.frontier(event));
        } else if (event.op == Op::Signal) {
            ledger_->signal({event.queue, event.value()});
            waiter_ = event.is_in_flush() ? BlockId{allocs_} : waiter_;
        } else if (event.op == Op::Wait) {
            ledger_->wait(event.queue, event.awaited());
        }
    }
    take_notes_before(before(end));
    chunk = {end, chunk.end_event, {placement, chunk.placements.end()}, {note, chunk.notes.end()}};
}

inline void RunAnalysis::on_alloc(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    const BlockId block{allocs_++};
    add_to_digest(placement);
    if (placement.status != Status::Ok) [[unlikely]] {
        on_refusal(event, block, placement.status);
        return;
    }
    ledger_->grant(request.slot(),
                   {Extent::at(placement.handle.segment, placement.offset, placement.length), request.size(), block});
    if (verifier_) {
        verifier_->check_grant(event, placement);
    }
    metrics_.peak_requested = std::max(metrics_.peak_requested, ledger_->requested());
    metrics_.peak_allocated = std::max(metrics_.peak_allocated, ledger_->allocated());
    consider_peak(event);
    if (request.failed()) [[unlikely]] {
        on_free(request.slot(), {});
    }
}

void RunAnalysis::on_refusal(std::size_t event, BlockId block, Status status) {
    const Bytes size = trace_.events[event].size();
    if (status == Status::Rejected) {
        ++metrics_.rejected;
        metrics_.rejected_empty += size == 0_B ? 1U : 0U;
        if (size > 0_B && !metrics_.first_rejected) {
            metrics_.first_rejected = {trace_.number_in_file(event), block, size,
                                       trace_.detail(trace_.events[event]).align};
        }
    } else {
        on_oom(event, block, status);
    }
}

void RunAnalysis::on_oom(std::size_t event, BlockId block, Status status) {
    const Event& request = trace_.events[event];
    const bool is_survived = survived_.contains(event);
    const bool is_fatal = request.failed() && !is_survived;
    metrics_.survived_oom += is_survived ? 1U : 0U;
    if (metrics_.oom++ > 0 && !is_fatal && (is_survived || metrics_.first_unmet)) {
        return;
    }
    const HeapPicture& picture = (oom_pictures_[block] = {event, ledger_->all_held()}).picture;
    Oom oom{.event = trace_.number_in_file(event),
            .block = block,
            .size = request.size(),
            .held = break_down(picture),
            .is_in_start = event < trace_.start_blocks,
            .failed_in_recording = request.failed(),
            .is_survived = is_survived,
            .owner = owner_of(trace_, request)};
    find_cause(oom, {trace_, start_, status, share_out(picture), metrics_.peak_reserved, device_size_,
                     request.failed() && metrics_.oom == 1, waiter_ == block && trace_.header.start});
    if (!metrics_.first_oom) {
        metrics_.first_oom = oom;
    }
    if (!is_survived && !metrics_.first_unmet) {
        metrics_.first_unmet = oom;
    }
    if (is_fatal) {
        metrics_.fatal_oom = oom;
    }
}

std::vector<OwnerShare> RunAnalysis::share_out(const HeapPicture& picture) const {
    // A request of this size gets one page of the largest kind.
    constexpr Bytes kModest = 2_MiB;
    if (!start_.traits.has_owned_segments) {
        return {};
    }
    std::vector<OwnerShare> shares = owners_.share_out(picture, start_.strategy->growth_for(kModest));
    sort_by_free(shares, trace_);
    return shares;
}

inline void RunAnalysis::on_free(Slot slot, Frontier after) {
    if (!ledger_->is_live(slot)) [[unlikely]] {
        return;
    }
    if (verifier_) {
        verifier_->note_free(slot);
    }
    ledger_->free(slot, after);
}

void RunAnalysis::on_note(const Note& note) {
    if (const auto* call = std::get_if<DeviceCall>(&note.what)) {
        on_call(event_at(note.moment), *call);
    } else if (const auto* stall = std::get_if<Stall>(&note.what)) {
        ++metrics_.stalls;
        waiter_ = BlockId{allocs_};
        metrics_.stall_time += stall->duration;
        ledger_->signal(stall->reached);
    } else if (const auto* wait = std::get_if<ImposedWait>(&note.what)) {
        ++metrics_.queue_waits;
        ledger_->wait(wait->queue, wait->awaited);
    }
}

void RunAnalysis::on_call(std::size_t event, const DeviceCall& call) {
    metrics_.call_counts[raw(call.kind)] += call.is_adopted ? 0U : 1U;
    metrics_.driver_time = saturating_add(metrics_.driver_time, call.duration);
    if (call.kind == CallKind::Reserve || call.kind == CallKind::Map) {
        ledger_->add_memory(call);
        if (start_.traits.has_owned_segments) {
            owners_.note(call.segment, call.is_adopted ? call.owner : owner_of(trace_, trace_.events[event]));
        }
        metrics_.peak_reserved = std::max(metrics_.peak_reserved, ledger_->reserved());
        consider_peak(event);
    } else if (call.kind != CallKind::ReserveAddresses) {
        const Extent gone =
            Extent::at(call.segment.id, call.offset, call.kind == CallKind::Unmap ? call.size : Bytes{kMaxUint64});
        ledger_->remove_memory(gone);
        if (verifier_) {
            verifier_->check_release(event, gone);
        }
    }
}

inline void RunAnalysis::consider_peak(std::size_t event) {
    const Uint128 now = two_part_key(raw(ledger_->footprint()), raw(ledger_->requested()));
    const Uint128 peak = two_part_key(raw(metrics_.peak_footprint), raw(requested_at_peak_));
    // Within one event the later state wins a tie, so that an empty block counts in the segment made for it.
    if (now > peak || (now == peak && event == metrics_.peak_event)) {
        metrics_.peak_footprint = ledger_->footprint();
        requested_at_peak_ = ledger_->requested();
        metrics_.peak_event = event;
        ledger_->remember();
    }
}

/// Stored results hold this value, so it must never change. It covers exactly what `--placements` writes.
inline void RunAnalysis::add_to_digest(const Placement& placement) {
    const Status status = placement.status == Status::OverLimit ? Status::OutOfMemory : placement.status;
    const auto mix = [this](std::uint64_t word) {
        metrics_.digest = std::rotl((metrics_.digest ^ ~word) * 0x9e3779b97f4a7c15, 29);
    };
    mix((std::uint64_t{raw(status)} << 32U) | raw(placement.handle.segment));
    mix(raw(placement.offset));
    mix(raw(placement.length));
}

Metrics RunAnalysis::metrics() const {
    Metrics metrics = metrics_;
    metrics.peak_event = trace_.number_in_file(metrics_.peak_event);
    metrics.peaks_in_start = metrics_.peak_event < trace_.start_blocks;
    metrics.at_peak = break_down(ledger_->remembered_footprint());
    return metrics;
}

std::optional<Verdict> RunAnalysis::verdict() const {
    return verifier_ ? std::optional{verifier_->verdict()} : std::nullopt;
}

} // namespace allocsim
