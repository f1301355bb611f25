#include "sim/hardware/heaps/content_verifier.hpp"

namespace allocsim {

ContentVerifier::ContentVerifier(const Trace& trace, const Timelines& timelines, Streams& streams,
                                 const HostBuffer& staging, Locate locate)
    : trace_(trace), timelines_(timelines), streams_(streams), checker_(staging, streams), locate_(std::move(locate)),
      live_(trace.slot_count) {}

void ContentVerifier::requested(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    const BlockId id{requests_++};
    const Extent extent =
        Extent::at(placement.handle.segment, placement.offset, std::min(request.size(), placement.length));
    const bool is_live = placement.status == Status::Ok && !extent.range.empty();
    const std::optional<Address> start = is_live ? locate_(extent) : std::nullopt;
    if (!start) {
        return;
    }
    std::vector<FreedRef> victims;
    for (const FreedRef& freed : displace(extent)) {
        for (Use& use : freed->uses) {
            if (use.checked || timelines_.is_safe({&use.until, 1}, request.queue)) {
                streams_.order(request.queue, check_once(*freed, use));
            } else {
                victims.push_back(freed);
            }
        }
    }
    const StreamPoint fill = streams_.submit(
        request.queue, [&](Stream& stream) { stream.fill(*start, extent.range.length(), pattern_of(id)); });
    for (const FreedRef& victim : victims) {
        victim->block.fills.push_back(fill);
        overwritten_.push_back(victim);
    }
    live_[raw(request.slot())] = Block{event, id, extent, {fill}};
    ++filled_;
    if (request.failed()) {
        freed(request.slot(), request.queue, {});
    }
}

void ContentVerifier::freed(Slot slot, QueueId queue, Frontier after) {
    const std::optional<Block> block = std::exchange(live_[raw(slot)], std::nullopt);
    if (!block) {
        return;
    }
    const FreedRef freed = std::make_shared<Freed>(Freed{*block, {}, block->extent.range.length()});
    for (const FrontierEntry entry : after) {
        freed->uses.push_back({entry});
    }
    if (freed->uses.empty()) {
        freed->uses.push_back({{queue, QueueValue{}}});
    }
    for (std::size_t index = 0; index < freed->uses.size(); ++index) {
        if (Use& use = freed->uses[index]; timelines_.is_signalled(use.until)) {
            check_once(*freed, use);
        } else {
            held_.insert({{use.until.queue, use.until.value}, {freed, index}});
        }
    }
    // Only where live blocks overlapped is there anything to displace.
    std::ranges::move(displace(freed->block.extent), std::back_inserter(overwritten_));
    last_freed_.insert(freed->block.extent, freed->block.id);
    freed_[raw(freed->block.id)] = freed;
}

void ContentVerifier::signalled(FrontierEntry reached) {
    const auto end = held_.upper_bound({reached.queue, reached.value});
    for (auto at = held_.lower_bound({reached.queue, QueueValue{}}); at != end; at = held_.erase(at)) {
        const auto& [freed, index] = at->second;
        check_once(*freed, freed->uses[index]);
    }
}

std::vector<StreamPoint> ContentVerifier::settle(const Extent& extent) {
    std::vector<FreedRef> due = displace(extent);
    // Their damage is done, so checking them early hides nothing.
    std::ranges::move(std::exchange(overwritten_, {}), std::back_inserter(due));
    std::vector<StreamPoint> ends;
    for (const FreedRef& freed : due) {
        for (Use& use : freed->uses) {
            ends.push_back(check_once(*freed, use));
        }
    }
    return ends;
}

TouchResult ContentVerifier::finish() {
    for (const auto& [until, held] : std::exchange(held_, {})) {
        check_once(*held.first, held.first->uses[held.second]);
    }
    for (const std::optional<Block>& block : live_) {
        if (block) {
            check(*block, trace_.events[block->event].queue);
        }
    }
    TouchResult result = checker_.finish(requests_);
    result.blocks = filled_;
    return result;
}

std::vector<ContentVerifier::FreedRef> ContentVerifier::displace(const Extent& extent) {
    std::vector<FreedRef> found;
    last_freed_.carve(extent, [&](const auto& piece) {
        Freed& freed = *found.emplace_back(freed_[raw(piece.value)]);
        freed.carried -= piece.extent.range.length();
        if (freed.carried == 0_B) {
            freed_.take(raw(piece.value));
        }
        return true;
    });
    return found;
}

StreamPoint ContentVerifier::check_once(const Freed& freed, Use& use) {
    if (!use.checked) {
        use.checked = check(freed.block, use.until.queue);
    }
    return *use.checked;
}

StreamPoint ContentVerifier::check(const Block& block, QueueId queue) {
    // A faulty strategy may have given the memory back under the block, which the verifier reports.
    const std::optional<Address> start = locate_(block.extent);
    if (!start) {
        return block.fills.front();
    }
    for (const StreamPoint fill : block.fills) {
        streams_.order(queue, fill);
    }
    return checker_.submit({trace_.number_in_file(block.event), block.id, queue, *start, block.extent.range.length()});
}

} // namespace allocsim
