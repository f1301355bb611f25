#include "traces/formats/snapshot/held_memory.hpp"

namespace allocsim::snapshot {

HeldMemory::HeldMemory(const std::vector<Memory>& final_memory, const RecordedSettings& settings)
    : large_page_(settings.large_segment_size),
      reservation_(settings.reservation.value_or(torch::kDefaultReservation)) {
    for (const Memory& memory : final_memory) {
        pieces_.emplace(memory.range.address, memory);
        total_ += memory.range.size;
    }
    for (const Memory& memory : final_memory) {
        if (const auto above = pieces_.find(memory.range.address); above != pieces_.begin()) {
            join_with_next(std::prev(above));
        }
    }
}

Memory* HeldMemory::holding(AddressRange range) {
    const auto above = pieces_.upper_bound(range.address);
    Memory* piece = above != pieces_.begin() ? &std::prev(above)->second : nullptr;
    return piece != nullptr && piece->range.contains(range) ? piece : nullptr;
}

bool HeldMemory::may_join(const Memory& a, const Memory& b) {
    const bool is_unknown = !a.is_small || !b.is_small;
    return a.is_expandable && b.is_expandable && a.queue == b.queue &&
           (is_unknown || (a.is_small == b.is_small && a.pool == b.pool));
}

void HeldMemory::join_with_next(Pieces::iterator low) {
    const auto high = std::next(low);
    Memory& run = low->second;
    if (high == pieces_.end() || run.range.end() != high->first || !may_join(run, high->second)) {
        return;
    }
    run.range.size += high->second.range.size;
    if (!run.is_small) {
        run.is_small = high->second.is_small;
        run.pool = high->second.pool;
    }
    pieces_.erase(high);
}

TextId HeldMemory::undo_growth(const HistoryEvent& event, std::optional<bool> is_small) {
    const bool is_map = event.action == Action::SegmentMap;
    const Memory* found = holding(event.range);
    if (found == nullptr || found->is_expandable != is_map || (!is_map && found->range != event.range)) {
        throw InputError("no later event gives this memory back, yet the final segments lack it");
    }
    Memory piece = *found;
    piece.is_small = piece.is_small ? piece.is_small : is_small;
    pieces_.erase(piece.range.address);
    total_ -= event.range.size;
    if (!is_map) {
        return piece.pool;
    }
    for (const AddressRange rest : {AddressRange{piece.range.address, event.range.address - piece.range.address},
                                    AddressRange{event.range.end(), piece.range.end() - event.range.end()}}) {
        if (rest.size > 0_B) {
            pieces_.emplace(rest.address, piece).first->second.range = rest;
        }
    }
    // With no run of its list beside it, this map began a reservation, which says nothing of an earlier one.
    const auto above = pieces_.upper_bound(event.range.address);
    const bool continues = (above != pieces_.end() && may_join(piece, above->second)) ||
                           (above != pieces_.begin() && may_join(piece, std::prev(above)->second));
    const ListKey list{piece.queue, piece.pool, guess_is_small(piece)};
    if (continues) {
        Address& lowest = lowest_mapped_.try_emplace(list, event.range.address).first->second;
        lowest = std::min(lowest, event.range.address);
    } else {
        lowest_mapped_.erase(list);
    }
    return piece.pool;
}

void HeldMemory::undo_release(const HistoryEvent& event) {
    const auto above = pieces_.lower_bound(event.range.end());
    if (above != pieces_.begin() && std::prev(above)->second.range.end() > event.range.address) {
        throw InputError("this memory is given back, yet it is held afterwards without being obtained again");
    }
    const bool is_unmap = event.action == Action::SegmentUnmap;
    const std::optional<bool> is_small =
        is_unmap ? std::nullopt : std::optional{event.range.size == torch::kSmallSegment};
    const auto piece =
        pieces_.emplace(event.range.address, Memory{event.range, event.queue, event.pool, is_small, is_unmap}).first;
    total_ += event.range.size;
    join_with_next(piece);
    if (piece != pieces_.begin()) {
        join_with_next(std::prev(piece));
    }
}

/// Pages in which nothing is ever freed, and which touch no others, are told by their size and their neighbours.
bool HeldMemory::guess_is_small(const Memory& run) const {
    if (run.is_small || !is_multiple(run.range.size, large_page_)) {
        return run.is_small.value_or(true);
    }
    const auto at = pieces_.lower_bound(run.range.address);
    const auto above = pieces_.upper_bound(run.range.address);
    const Memory* below = at != pieces_.begin() ? &std::prev(at)->second : nullptr;
    std::optional<std::pair<Bytes, bool>> nearest;
    for (const Memory* other : {below, above != pieces_.end() ? &above->second : nullptr}) {
        if (other != nullptr && other->is_small && may_join(run, *other)) {
            const std::pair candidate{other == below ? run.range.address - other->range.end()
                                                     : other->range.address - run.range.end(),
                                      *other->is_small};
            nearest = std::min(nearest.value_or(candidate), candidate);
        }
    }
    // Small blocks never spread over gibibytes.
    return nearest && nearest->second && nearest->first < 1_GiB;
}

std::vector<StartSegment> HeldMemory::segments(const TraceBuilder& builder) const {
    std::vector<StartSegment> segments;
    std::map<ListKey, std::size_t> reservations;
    for (const auto& [address, piece] : pieces_) {
        const bool is_small = guess_is_small(piece);
        const ListKey list{piece.queue, piece.pool, is_small};
        const bool is_first = piece.is_expandable && reservations.try_emplace(list, segments.size()).second;
        // Only a size that the user set is small enough for a list to need several reservations.
        const bool is_beyond = piece.is_expandable && !is_first && reservation_ != torch::kDefaultReservation &&
                               address >= segments[reservations[list]].range.end();
        if (is_beyond) {
            reservations[list] = segments.size();
        }
        if (!piece.is_expandable || is_first || is_beyond) {
            segments.push_back({piece.range, builder.label_of(piece.queue), builder.text_of(piece.pool), is_small});
        }
        if (!piece.is_expandable) {
            continue;
        }
        StartSegment& segment = segments[reservations[list]];
        // A snapshot does not say where a reservation begins. Take the lowest address that is ever mapped in it.
        if (const auto lowest = lowest_mapped_.find(list); is_first && lowest != lowest_mapped_.end()) {
            segment.range.address = std::min(address, lowest->second);
        }
        const Bytes room = Address{kMaxUint64} - segment.range.address;
        const Bytes page = is_small ? torch::kSmallSegment : large_page_;
        const Bytes usual = round_up(reservation_, page).value_or(room);
        segment.range.size = std::max(std::min(usual, room), piece.range.end() - segment.range.address);
        segment.mapped.push_back(piece.range);
    }
    return segments;
}

} // namespace allocsim::snapshot
