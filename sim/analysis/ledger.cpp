#include "sim/analysis/ledger.hpp"

namespace allocsim {

Ledger::Ledger(const Trace& trace, const RunStart& start)
    : start_(start), timelines_(trace.queue_labels.size()), blocks_(trace.slot_count + 1), busy_(timelines_) {}

bool Ledger::is_mapped(const Extent& extent) const {
    if (extent.range.empty()) {
        // An empty block is in bounds if it touches a byte that is, on either side.
        const std::uint64_t offset = raw(extent.range.start);
        return (offset < kMaxUint64 && is_mapped(Extent::at(extent.segment, Offset{offset}, 1_B))) ||
               (offset > 0 && is_mapped(Extent::at(extent.segment, Offset{offset - 1}, 1_B)));
    }
    Extent rest = extent;
    held_.visit(rest, [&](const auto& held) {
        const bool continues = held.extent.range.start <= rest.range.start;
        if (continues) {
            rest.range.start = held.extent.range.end;
        }
        return continues && !rest.range.empty();
    });
    return rest.range.empty();
}

std::optional<BlockId> Ledger::unsafe_for(const Extent& extent, QueueId queue) const {
    std::optional<BlockId> culprit;
    busy_.visit(extent, [&](Frontier after, const BusyFree& freed) {
        if (!timelines_.is_safe(after, queue)) {
            culprit = freed.block;
        }
        return !culprit;
    });
    return culprit;
}

void Ledger::set_frontier(const GrantedBlock& block, Frontier after) {
    clear_busy(block.extent);
    busy_.add(block.extent, after, {epoch_, block.id});
}

void Ledger::clear_busy(const Extent& extent) {
    busy_.clear(extent, [this](const Extent& piece, const BusyFree& freed) { note_idle(piece, freed); });
}

void Ledger::note_idle(const Extent& piece, const BusyFree& freed) {
    if (freed.born < epoch_) {
        gone_.busy.push_back(piece);
    }
}

void Ledger::signal(FrontierEntry reached) {
    if (timelines_.signal(reached.queue, reached.value)) {
        busy_.advance(reached.queue, [this](const Extent& piece, const BusyFree& freed) { note_idle(piece, freed); });
    }
}

void Ledger::add_memory(const DeviceCall& call) {
    const Bytes slack = call.kind == CallKind::Reserve ? padding_for(call.size, start_.page_size) : 0_B;
    const Extent extent = Extent::at(call.segment.id, call.offset, call.size + slack);
    if (held_.try_insert(extent, {epoch_})) {
        reserved_ += extent.range.length();
    }
    if (call.kind == CallKind::Reserve) {
        plain_sizes_.resize(std::max<std::size_t>(plain_sizes_.size(), std::size_t{raw(call.segment.id)} + 1));
        plain_sizes_[raw(call.segment.id)] = call.size;
    }
}

void Ledger::remove_memory(const Extent& extent) {
    if (raw(extent.segment) < plain_sizes_.size()) {
        plain_sizes_[raw(extent.segment)] = 0_B;
    }
    held_.carve(extent, [this](const auto& piece) {
        reserved_ -= piece.extent.range.length();
        if (piece.value.born < epoch_) {
            gone_.scope.push_back(piece.extent);
        }
        return true;
    });
    clear_busy(extent);
}

HeapPicture Ledger::as_footprint(HeapPicture picture) const {
    if (start_.traits.is_fixed_range) {
        picture.scope = ever_granted_.extents();
    }
    return picture;
}

HeapPicture Ledger::picture_before(Epoch epoch, BlockId first_new, HeapPicture gone) const {
    HeapPicture picture = std::move(gone);
    for (const LiveBlock& live : blocks_) {
        if (live.id < first_new) {
            picture.live.push_back(live.whole());
        }
    }
    held_.visit_all([&](const auto& held) {
        if (held.value.born < epoch) {
            picture.scope.push_back(held.extent);
        }
    });
    busy_.visit_all([&](const Extent& piece, const BusyFree& freed) {
        if (freed.born < epoch) {
            picture.busy.push_back(piece);
        }
    });
    if (!has_segments()) {
        // All that a driver's pool is known to hold.
        picture.scope = picture.busy;
        std::ranges::transform(picture.live, std::back_inserter(picture.scope), &GrantedBlock::extent);
    }
    return picture;
}

} // namespace allocsim
