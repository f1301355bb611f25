#include "sim/analysis/ledger.hpp"

namespace allocsim {

Ledger::Ledger(const Trace& trace, const RunStart& start)
    : start_(start), timelines_(trace.queue_labels.size()), watch_(timelines_), blocks_(trace.slot_count + 1) {}

bool Ledger::holds(const Extent& extent) const {
    if (extent.range.empty()) {
        // An empty block is in bounds if it touches a byte that is, on either side.
        const std::uint64_t offset = raw(extent.range.start);
        return (offset < kMaxUint64 && holds(Extent::at(extent.segment, Offset{offset}, 1_B))) ||
               (offset > 0 && holds(Extent::at(extent.segment, Offset{offset - 1}, 1_B)));
    }
    Extent rest = extent;
    held_.visit(rest, [&](const auto& held) {
        const bool continues = held.extent.range.start <= rest.range.start;
        if (continues) {
            rest.range.start = Offset{raw(held.extent.range.end) - raw(held.value.page_slack)};
        }
        return continues && !rest.range.empty();
    });
    return rest.range.empty();
}

std::optional<BlockId> Ledger::find_unsafe(const Extent& extent, QueueId queue) const {
    std::optional<BlockId> culprit;
    busy_.visit(extent, [&](const auto& busy) {
        if (const BusyFree& freed = busy_frees_[busy.value.free]; !timelines_.is_safe(freed.after, queue)) {
            culprit = freed.block.id;
        }
        return !culprit;
    });
    return culprit;
}

void Ledger::set_frontier(const GrantedBlock& block, Frontier after) {
    clear_busy(block.extent);
    const std::uint32_t index = busy_frees_.add({block, after, block.extent.range.length()});
    if (watch_.hold(index, after)) {
        busy_.insert(block.extent, {epoch_, index});
    } else {
        busy_frees_.remove(index);
    }
}

void Ledger::clear_busy(const Extent& extent, std::optional<std::uint32_t> only_of) {
    busy_.carve(extent, [&](const auto& piece) {
        if (only_of && piece.value.free != *only_of) {
            return false;
        }
        busy_frees_[piece.value.free].carried -= piece.extent.range.length();
        if (piece.value.born < epoch_) {
            gone_.busy.push_back(piece.extent);
        }
        return true;
    });
}

void Ledger::signal(FrontierEntry reached) {
    if (!timelines_.signal(reached.queue, reached.value)) {
        return;
    }
    watch_.advance(reached.queue, [this](std::uint32_t index) {
        // Without the test, many frees of the same bytes would each walk all that lies there now.
        if (const BusyFree& freed = busy_frees_[index]; freed.carried > 0_B) {
            clear_busy(freed.block.extent, index);
        }
        busy_frees_.remove(index);
    });
}

void Ledger::add_memory(const DeviceCall& call) {
    const Bytes slack = call.kind == CallKind::Reserve ? padding_for(call.size, start_.page_size) : 0_B;
    const Extent extent = Extent::at(call.segment.id, call.offset, call.size + slack);
    if (held_.try_insert(extent, {epoch_, slack})) {
        reserved_ += extent.range.length();
    }
}

void Ledger::remove_memory(const Extent& extent) {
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

HeapPicture Ledger::picture_before(Epoch epoch, HeapPicture gone) const {
    HeapPicture picture = std::move(gone);
    for (const LiveBlock& live : blocks_) {
        if (live.born < epoch) {
            picture.live.push_back(live.block);
        }
    }
    const auto collect = [epoch](const auto& map, std::vector<Extent>& extents) {
        map.visit_all([&](const auto& entry) {
            if (entry.value.born < epoch) {
                extents.push_back(entry.extent);
            }
        });
    };
    collect(held_, picture.scope);
    collect(busy_, picture.busy);
    if (!has_segments()) {
        // All that a driver's pool is known to hold.
        picture.scope = picture.busy;
        std::ranges::transform(picture.live, std::back_inserter(picture.scope), &GrantedBlock::extent);
    }
    return picture;
}

} // namespace allocsim
