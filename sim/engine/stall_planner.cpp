#include "sim/engine/stall_planner.hpp"

namespace allocsim {

StallPlanner::StallPlanner(const Trace& trace, const Timelines& timelines)
    : trace_(trace), timelines_(timelines), highest_named_(timelines.size()) {}

void StallPlanner::note_free(const Extent& block, Frontier after) {
    for (const FrontierEntry entry : after) {
        QueueValue& highest = highest_named_[raw(entry.queue)];
        highest = std::max(highest, entry.value);
        recent_.push_back({entry, block, unmaps_});
    }
    if (recent_.size() >= prune_at_) {
        constexpr std::size_t kSlack = 256;
        std::erase_if(recent_, [this](const BusyEntry& busy) { return !is_busy(busy); });
        prune_at_ = 2 * recent_.size() + kSlack;
    }
}

void StallPlanner::note_release(SegmentId segment) {
    if (raw(segment) >= is_released_.size()) {
        is_released_.resize(2 * std::size_t{raw(segment)} + 1);
    }
    is_released_[raw(segment)] = true;
}

void StallPlanner::note_unmap(const Extent& pages) {
    unmapped_.carve(pages, [](const auto& /*piece*/) { return true; });
    unmapped_.insert(pages, ++unmaps_);
}

bool StallPlanner::is_unmapped_since(const BusyEntry& busy) const {
    if (busy.earlier_unmaps == unmaps_ || busy.block.range.empty()) {
        return false;
    }
    Range rest = busy.block.range;
    unmapped_.visit(busy.block, [&](const auto& piece) {
        const bool continues = piece.value > busy.earlier_unmaps && piece.extent.range.start <= rest.start;
        rest.start = continues ? piece.extent.range.end : rest.start;
        return continues;
    });
    return rest.empty();
}

bool StallPlanner::is_busy(const BusyEntry& busy) const {
    const std::size_t segment = raw(busy.block.segment);
    const bool is_released = segment < is_released_.size() && is_released_[segment];
    return !is_released && !timelines_.is_signalled(busy.entry) && !is_unmapped_since(busy);
}

std::optional<Stall> StallPlanner::next(Nanos now) {
    schedule_recent();
    while (!by_signal_.empty() && !is_busy(by_signal_.top())) {
        by_signal_.pop();
    }
    if (by_signal_.empty()) {
        return std::nullopt;
    }
    const std::size_t index = by_signal_.top().signal;
    const Event& signal = trace_.events[index];
    const Nanos start = std::max(now, stalled_until_);
    stalled_until_ = std::max(start, trace_.time(index));
    // Work that has not been submitted yet cannot have finished, whatever the signal's value.
    return Stall{{signal.queue, std::min(signal.value(), highest_named_[raw(signal.queue)])}, stalled_until_ - start};
}

void StallPlanner::schedule_recent() {
    if (signals_.empty() && !recent_.empty()) {
        index_signals();
    }
    for (BusyEntry busy : recent_) {
        // Had this signal already passed, the entry would not be busy.
        const std::vector<std::size_t>& signals = signals_[raw(busy.entry.queue)];
        const auto signal = std::ranges::lower_bound(
            signals, busy.entry.value, {}, [this](std::size_t event) { return trace_.events[event].value(); });
        if (signal != signals.end() && is_busy(busy)) {
            busy.signal = *signal;
            by_signal_.push(busy);
        }
    }
    recent_.clear();
}

void StallPlanner::index_signals() {
    signals_.resize(timelines_.size());
    Timelines future(trace_.queue_labels.size());
    for (std::size_t index = 0; index < trace_.events.size(); ++index) {
        const Event& event = trace_.events[index];
        if (event.op == Op::Signal && future.signal(event.queue, event.value())) {
            signals_[raw(event.queue)].push_back(index);
        }
    }
}

} // namespace allocsim
