#include "traces/formats/snapshot/rewind.hpp"

#include "traces/formats/snapshot/flushes.hpp"

#include <fmt/format.h>

namespace allocsim::snapshot {
namespace {

std::string skipped_warning(std::string_view actions, std::string_view consequence) {
    return fmt::format("the history has no {}, as skip_actions leaves it, so {}", actions, consequence);
}

class Rewinder {
public:
    explicit Rewinder(DeviceState& device)
        : device_(device), settings_(device.settings), memory_(device.memory, settings_), blocks_(device),
          flushes_(device, memory_, blocks_) {}

    Rewound rewind() && {
        for (std::size_t index = device_.history.size(); index-- > 0;) {
            const HistoryEvent& event = device_.history[index];
            const std::string_view action = event.action != Action::Other ? kActionNames.at(raw(event.action)) : "";
            try {
                undo(index);
            } catch (const InputError& error) {
                throw InputError(fmt::format("{} ({} of {} bytes at {:#x}): the snapshot contradicts itself: {}; it "
                                             "was edited, or skip_actions left out too much, so record it again",
                                             event_place(index), action, raw(event.range.size),
                                             raw(event.range.address), error.what()));
            }
        }
        result_.captured_pools = flushes_.captured_pools();
        add_start();
        add_warnings();
        return std::move(result_);
    }

private:
    void undo(std::size_t index) {
        HistoryEvent& event = device_.history[index];
        if (event.action == Action::FreeRequested && !device_.has(Action::FreeCompleted) &&
            !blocks_.has_block_at(event.range.address)) {
            event.action = Action::FreeCompleted;
            lacks_completions_ = true;
        } else {
            if (event.action == Action::Oom) {
                // Its size is recorded as it was rounded.
                event.range.size = saturating_sub(event.range.size, settings_.rounding.padding);
            }
            flushes_.study(index);
        }
        if (knows_memory_) {
            follow_memory(event);
        }
        if (event.action == Action::Alloc) {
            blocks_.undo_alloc(event);
        } else if (event.action == Action::FreeRequested) {
            blocks_.undo_free_requested(event);
        } else if (event.action == Action::FreeCompleted) {
            blocks_.undo_free_completed(event);
        }
    }

    /// A contradiction in the segments is no fault if the events that would resolve it never occur.
    void follow_memory(HistoryEvent& event) {
        if (event.is_growth() && blocks_.overlaps(event.range)) {
            throw InputError("a block is live in this memory before it is obtained");
        }
        try {
            undo_in_memory(event);
        } catch (const InputError&) {
            if (event.is_release() ? device_.has_growth() : device_.has_releases()) {
                throw;
            }
            knows_memory_ = false;
        }
    }

    void undo_in_memory(HistoryEvent& event) {
        if (event.action == Action::Oom) {
            result_.reserved_at_first_oom = memory_.total();
            result_.reserved_at_last_oom = result_.reserved_at_last_oom.value_or(memory_.total());
        } else if (event.action == Action::FreeCompleted) {
            Memory* memory = memory_.holding(event.range);
            if (memory == nullptr) {
                throw InputError("the block lies in no segment");
            }
            memory->is_small = memory->is_small.value_or(settings_.rounded(event.range.size) <= torch::kLargestSmall);
        } else if (event.is_growth()) {
            event.pool = memory_.undo_growth(event, flushes_.is_for_small_request());
        } else if (event.is_release()) {
            memory_.undo_release(event);
        }
    }

    /// A snapshot has only the requested size of a block that is gone by its end. `room` reaches to the next block.
    /// PyTorch does not split off a small rest, so a block of an ordinary large segment may be longer than its rounded
    /// size. The next block, or a later alloc that lands just behind it, shows by how much.
    [[nodiscard]] Bytes true_length(const LiveBlocks::Block& block, Bytes room, const StartSegment& segment) const {
        if (block.is_final) {
            return block.length;
        }
        const Bytes length = settings_.block_length(block.requested, room, segment);
        return segment.is_small || !segment.mapped.empty() ? length : std::clamp(block.length, length, room);
    }

    void add_start_alloc(Address address, const LiveBlocks::Block& block) {
        const Memory* memory = memory_.holding({address, 1_B});
        result_.allocs.push_back({.name = {BlockName::Kind::Negative, result_.allocs.size() + 1},
                                  .size = block.requested,
                                  .queue = memory != nullptr ? memory->queue : QueueId{},
                                  .detail = {.pool = memory != nullptr ? memory->pool : TextId::None,
                                             .stack = block.label.stack,
                                             .category = block.label.category},
                                  .address = address});
    }

    void add_start() {
        if (!knows_memory_) {
            blocks_.for_each_in({Address{}, Bytes{kMaxUint64}},
                                [&](Address address, const LiveBlocks::Block& block, Bytes /*room*/) {
                                    add_start_alloc(address, block);
                                });
            return;
        }
        std::vector<StartSegment>& segments =
            result_.start.emplace(StartState{memory_.segments(device_.builder)}).segments;
        std::ranges::sort(segments, std::greater{}, [](const StartSegment& segment) { return segment.range.address; });
        for (StartSegment& segment : segments) {
            for (const AddressRange& run : segment.memory()) {
                blocks_.for_each_in(run, [&](Address address, const LiveBlocks::Block& block, Bytes room) {
                    segment.blocks.push_back({address, true_length(block, room, segment)});
                    add_start_alloc(address, block);
                });
            }
        }
    }

    void add_warnings() {
        std::vector<std::string>& warnings = result_.warnings;
        if (lacks_completions_) {
            warnings.push_back(skipped_warning(
                "free_completed",
                "each free counts as complete at once, which is exact unless a block waited for another stream"));
        } else if (device_.has(Action::Alloc) && device_.has(Action::FreeCompleted) &&
                   !device_.has(Action::FreeRequested)) {
            warnings.push_back(skipped_warning(
                "free_requested", "a block that waited for another stream counts as live, not as pending"));
        }
        if (!knows_memory_) {
            warnings.push_back(
                skipped_warning(device_.has_growth() ? "segment_free or segment_unmap" : "segment_alloc or segment_map",
                                "the memory that was reserved is unknown, and it cannot be replayed exactly"));
        }
    }

    DeviceState& device_;
    const RecordedSettings& settings_;
    HeldMemory memory_;
    LiveBlocks blocks_;
    FlushStudy flushes_;
    bool knows_memory_ = true;
    bool lacks_completions_ = false;
    Rewound result_;
};

} // namespace

Rewound rewind(DeviceState& device) { return Rewinder(device).rewind(); }

} // namespace allocsim::snapshot
