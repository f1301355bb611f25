#include "sim/analysis/history/heap_tracker.hpp"

namespace allocsim {

HeapTracker::HeapTracker(const Trace& trace, const RunStart& start, std::span<const Category> categories)
    : trace_(trace), page_size_(start.page_size), categories_(categories),
      grows_by_grants_(start.traits.is_fixed_range || !start.traits.has_segments),
      timelines_(trace.queue_labels.size()), live_(trace.slot_count), busy_(timelines_) {
    spans_.blocks.reserve(trace.name_values.size());
}

template <class Change>
void HeapTracker::change_segment(SegmentId segment, Change change) {
    // A faulty strategy can name a segment that it never had.
    if (raw(segment) < segments_.size()) {
        SegmentUse& use = segments_[raw(segment)];
        idle_ -= use.idle();
        change(use);
        idle_ += use.idle();
    }
}

void HeapTracker::add_held(SegmentId segment, Bytes size) {
    footprint_ += size;
    change_segment(segment, [size](SegmentUse& use) { use.held += size; });
}

void HeapTracker::grant(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    const BlockId id{allocs_++};
    if (placement.status != Status::Ok) {
        live_[raw(request.slot())].reset();
        return;
    }
    const Extent extent = Extent::at(placement.handle.segment, placement.offset, placement.length);
    live_[raw(request.slot())] = static_cast<std::uint32_t>(spans_.blocks.size());
    spans_.blocks.push_back(
        {{extent, now_}, id, static_cast<std::uint32_t>(event), static_cast<std::uint32_t>(trace_.events.size())});
    requested_ += raw(request.size());
    if (!categories_.empty()) {
        by_category_.add(categories_[raw(id)], request.size());
    }
    rounding_ += raw(saturating_sub(extent.range.length(), request.size()));
    change_segment(extent.segment, [](SegmentUse& use) { ++use.blocks; });
    clear_pending(extent);
    if (grows_by_grants_) {
        ever_granted_.add(extent);
        if (ever_granted_.total() > footprint_) {
            add_held(extent.segment, ever_granted_.total() - footprint_);
            spans_.held.push_back({extent, now_});
        }
    }
}

void HeapTracker::free(std::size_t event, Frontier after) {
    const std::optional<std::uint32_t> index = std::exchange(live_[raw(trace_.events[event].slot())], std::nullopt);
    if (!index) {
        return;
    }
    BlockSpan& block = spans_.blocks[*index];
    block.to = now_;
    block.free = static_cast<std::uint32_t>(event);
    const Bytes size = trace_.events[block.alloc].size();
    const Bytes length = block.extent.range.length();
    requested_ -= raw(size);
    if (!categories_.empty()) {
        by_category_.remove(categories_[raw(block.id)], size);
    }
    rounding_ -= raw(saturating_sub(length, size));

    clear_pending(block.extent);
    const Bytes busy = busy_.add(block.extent, after, now_) ? length : 0_B;
    pending_ += busy;
    change_segment(block.extent.segment, [busy](SegmentUse& use) {
        --use.blocks;
        use.pending += busy;
    });
}

void HeapTracker::clear_pending(const Extent& extent) {
    busy_.clear(extent, [this](const Extent& piece, Tick since) { end_pending(piece, since); });
}

void HeapTracker::end_pending(const Extent& piece, Tick since) {
    const Bytes length = piece.range.length();
    pending_ -= length;
    change_segment(piece.segment, [length](SegmentUse& use) { use.pending -= length; });
    spans_.pending.push_back({piece, since, now_});
}

void HeapTracker::signal(FrontierEntry reached) {
    if (timelines_.signal(reached.queue, reached.value)) {
        busy_.advance(reached.queue, [this](const Extent& piece, Tick since) { end_pending(piece, since); });
    }
}

void HeapTracker::call(const DeviceCall& call) {
    const SegmentId segment = call.segment.id;
    if (raw(segment) >= segments_.size()) {
        segments_.resize(raw(segment) + 1);
        addresses_.resize(segments_.size());
    }
    addresses_[raw(segment)] = call.segment.address;
    if (grows_by_grants_ || call.kind == CallKind::ReserveAddresses) {
        return;
    }
    if (call.kind == CallKind::Reserve || call.kind == CallKind::Map) {
        const Bytes slack = call.kind == CallKind::Reserve ? padding_for(call.size, page_size_) : 0_B;
        if (const Extent extent = Extent::at(segment, call.offset, call.size + slack); held_.try_insert(extent, now_)) {
            add_held(segment, extent.range.length());
        }
        return;
    }
    const Extent gone = Extent::at(segment, call.offset, call.kind == CallKind::Unmap ? call.size : Bytes{kMaxUint64});
    held_.carve(gone, [&](const auto& piece) {
        const Bytes length = piece.extent.range.length();
        footprint_ -= length;
        change_segment(segment, [length](SegmentUse& use) { use.held -= length; });
        spans_.held.push_back({piece.extent, piece.value, now_});
        return true;
    });
    clear_pending(gone);
}

Sample HeapTracker::sample() const {
    const Bytes accounted{saturate(requested_ + rounding_ + raw(pending_) + raw(idle_))};
    return {.tick = now_,
            .footprint = footprint_,
            .requested = Bytes{saturate(requested_)},
            .rounding = Bytes{saturate(rounding_)},
            .pending = pending_,
            .stranded = saturating_sub(footprint_, accounted),
            .idle = idle_,
            .categories = by_category_};
}

void HeapTracker::finish(RunHistory& history) {
    held_.visit_all([this](const auto& entry) { spans_.held.push_back({entry.extent, entry.value}); });
    busy_.visit_all([this](const Extent& piece, Tick since) { spans_.pending.push_back({piece, since}); });
    const auto close = [&](auto& spans) {
        for (Span& span : spans) {
            span.to = std::min(span.to, history.end);
        }
    };
    close(spans_.blocks);
    close(spans_.pending);
    close(spans_.held);
    history.spans = std::move(spans_);
    history.addresses = std::move(addresses_);
}

} // namespace allocsim
