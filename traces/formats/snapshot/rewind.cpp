#include "traces/formats/snapshot/rewind.hpp"

#include "traces/base/containers/sorted_map.hpp"
#include "traces/formats/snapshot/held_memory.hpp"

#include <fmt/format.h>

namespace allocsim::snapshot {
namespace {

class Rewinder {
public:
    explicit Rewinder(DeviceState& device)
        : device_(device), builder_(device.builder), settings_(device.settings),
          memory_(device.memory, settings_.large_segment_size) {
        for (const FinalBlock& block : device.blocks) {
            blocks_.insert(raw(block.range.address), {block.requested, block.range.size, block.stack, true});
        }
    }

    Rewound rewind() && {
        for (std::size_t index = device_.history.size(); index-- > 0;) {
            HistoryEvent& event = device_.history[index];
            try {
                if (event.is_release() && index < run_start_) {
                    settle_releaser(index);
                }
                undo(event);
            } catch (const InputError& error) {
                throw InputError(fmt::format("{} ({} of {} bytes at {:#x}): the snapshot contradicts itself: {}; it "
                                             "was edited or filtered, so record it again",
                                             event_place(index), kActionNames.at(raw(event.action)),
                                             raw(event.range.size), raw(event.range.address), error.what()));
            }
        }
        result_.start.segments = memory_.segments(builder_);
        std::ranges::sort(result_.start.segments, std::greater{},
                          [](const StartSegment& segment) { return segment.range.address; });
        for (StartSegment& segment : result_.start.segments) {
            for (const AddressRange& run : segment.memory()) {
                add_start_blocks(segment, run);
            }
        }
        return std::move(result_);
    }

private:
    struct Block {
        Bytes requested;
        /// The true length of a block of the final state. Of any other: how far off the first block to land just
        /// behind it began, or 0.
        Bytes length;
        TextId stack{};
        bool is_final = false;
        bool is_let_go = false;

        [[nodiscard]] Bytes least_length() const { return is_final ? length : requested; }
    };
    using Blocks = SortedMap<std::uint64_t, Block>;

    /// The request that the events being undone lead up to.
    struct ComingRequest {
        std::optional<bool> is_small{};
        Bytes size{};
        QueueId queue{};
        bool grows = false;
        bool fails = false;
    };

    void undo(HistoryEvent& event) {
        switch (event.action) {
        case Action::Alloc:
            undo_alloc(event);
            coming_ = {is_small(event.range.size), event.range.size, event.queue};
            break;
        case Action::Oom:
            result_.reserved_at_first_oom = memory_.total();
            coming_ = {is_small(event.range.size), event.range.size, event.queue, true, true};
            break;
        case Action::FreeRequested:
            undo_free_requested(event);
            coming_ = {};
            break;
        case Action::FreeCompleted:
            undo_free_completed(event);
            break;
        case Action::SegmentAlloc:
        case Action::SegmentMap:
            if (overlaps_a_block(blocks_.locate(raw(event.range.address)), event.range)) {
                throw InputError("a block is live in this memory before it is obtained");
            }
            event.pool = memory_.undo_growth(event, coming_.is_small);
            coming_.grows = true;
            break;
        case Action::SegmentFree:
        case Action::SegmentUnmap:
            memory_.undo_release(event);
            break;
        case Action::Other:
            break;
        }
    }

    /// Decides who made the run of releases that ends at `last`. A what-if must repeat the program's `empty_cache`, but
    /// not the allocator's retry on a full GPU, and a snapshot does not label them. It is a retry if growth or a
    /// failure follows, no frame names `empty_cache`, and there is one more sign: the frames name the allocator's
    /// `malloc`, the request fails or had already mapped pages, or the run is one that `empty_cache` cannot have made.
    void settle_releaser(std::size_t last) {
        const std::span<HistoryEvent> history = device_.history.values().first(last + 1);
        const Releaser named = named_releaser(history[last]);
        for (run_start_ = last; run_start_ > 0 && history[run_start_ - 1].is_release() &&
                                named_releaser(history[run_start_ - 1]) == named;) {
            --run_start_;
        }
        const std::span<HistoryEvent> run = history.subspan(run_start_);
        const bool follows_growth = run_start_ > 0 && history[run_start_ - 1].is_growth();
        const bool is_retry = coming_.grows && named != Releaser::Program &&
                              (frames_show_retry(run) || coming_.fails || follows_growth || is_selective(run));
        for (HistoryEvent& event : run) {
            event.releaser = is_retry ? Releaser::Allocator : Releaser::Program;
        }
        coming_ = is_retry ? coming_ : ComingRequest{};
    }

    [[nodiscard]] Releaser named_releaser(const HistoryEvent& event) const {
        return device_.frees_have_own_frames ? event.releaser : Releaser::Unknown;
    }

    /// Where frees lack frames of their own, those of `empty_cache` name the allocator too, and the rest must agree.
    [[nodiscard]] bool frames_show_retry(std::span<const HistoryEvent> run) const {
        return std::ranges::all_of(run, [this](const HistoryEvent& event) {
            const bool could_have_served = event.queue == coming_.queue && event.range.size >= coming_.size;
            return event.releaser == Releaser::Allocator &&
                   (device_.frees_have_own_frames || !(could_have_served || settings_.releases_selectively()));
        });
    }

    /// Whether `empty_cache` cannot have made the run: it goes in another order, or leaves an idle segment.
    [[nodiscard]] bool is_selective(std::span<const HistoryEvent> run) const {
        const auto flush_order = [this](const HistoryEvent& event) {
            return std::tuple{event.range.size == torch::kSmallSegment, builder_.label_of(event.queue),
                              event.range.size};
        };
        const auto is_idle = [this](const Memory& piece) {
            return !piece.is_expandable && piece.pool == TextId::None &&
                   !overlaps_a_block(blocks_.locate(raw(piece.range.address)), piece.range);
        };
        return settings_.releases_selectively() && run[0].action == Action::SegmentFree &&
               (!std::ranges::is_sorted(run, {}, flush_order) || memory_.has_piece(is_idle));
    }

    [[nodiscard]] Bytes rounded(Bytes size) const { return settings_.rounded(size); }
    [[nodiscard]] bool is_small(Bytes size) const { return rounded(size) <= torch::kLargestSmall; }

    /// Early releases record some frees with the block's length.
    [[nodiscard]] bool is_size_of(const Block& block, Bytes size) const {
        const auto [less, more] = std::minmax(block.requested, size);
        return less == more || more == rounded(less) || (block.is_final && size == block.length);
    }

    static bool overlaps_a_block(Blocks::Gap gap, AddressRange range) {
        const auto below = gap.before();
        const auto above = gap.after();
        return (below && Address{below.key()} + below.value().least_length() > range.address) ||
               (above && Address{above.key()} < range.end());
    }

    [[nodiscard]] Blocks::Cursor block_of(Blocks::Gap gap, const HistoryEvent& event) const {
        const Blocks::Cursor block = gap.after();
        if (!block || block.key() != raw(event.range.address)) {
            throw InputError("no free_completed follows, yet the block is not live when its address is next used or "
                             "the snapshot is taken");
        }
        if (!is_size_of(block.value(), event.range.size)) {
            throw InputError(fmt::format("the block at this address has {} bytes later", raw(block.value().requested)));
        }
        return block;
    }

    void undo_alloc(HistoryEvent& event) {
        const Blocks::Gap gap = blocks_.locate(raw(event.range.address));
        const Blocks::Cursor block = block_of(gap, event);
        if (const Blocks::Cursor below = gap.before(); below && !below.value().is_final) {
            const Bytes distance = event.range.address - Address{below.key()};
            if (saturating_sub(distance, rounded(below.value().requested)) <= torch::kLargestSurplus) {
                Blocks::edit(below).length = distance;
            }
        }
        blocks_.erase(block);
        // Without `pool_id`, an alloc is of its segment's pool, or of the default one if that is gone by the end.
        if (const Memory* memory = event.names_pool ? nullptr : memory_.holding({event.range.address, 1_B})) {
            event.pool = memory->pool;
        }
    }

    void undo_free_requested(const HistoryEvent& event) {
        const Blocks::Cursor block = block_of(blocks_.locate(raw(event.range.address)), event);
        if (std::exchange(Blocks::edit(block).is_let_go, true)) {
            throw InputError("the block is freed again later, without being allocated in between");
        }
    }

    void undo_free_completed(const HistoryEvent& event) {
        Memory* memory = memory_.holding(event.range);
        if (memory == nullptr) {
            throw InputError("the block lies in no segment");
        }
        memory->is_small = memory->is_small.value_or(is_small(event.range.size));
        const Blocks::Gap gap = blocks_.locate(raw(event.range.address));
        if (overlaps_a_block(gap, event.range)) {
            throw InputError("the block is freed, yet a block that overlaps it is live afterwards without an alloc");
        }
        blocks_.insert(gap, raw(event.range.address), {.requested = event.range.size, .length = 0_B});
    }

    /// A snapshot has only the requested size of a block that is gone by its end. `room` reaches to the next block.
    /// PyTorch does not split off a small rest, so a block of an ordinary large segment may be longer than its rounded
    /// size. The next block, or a later alloc that lands just behind it, shows by how much.
    [[nodiscard]] Bytes true_length(const Block& block, Bytes room, const StartSegment& segment) const {
        if (block.is_final) {
            return block.length;
        }
        const Bytes length = settings_.block_length(block.requested, room, segment);
        return segment.is_small || !segment.mapped.empty() ? length : std::clamp(block.length, length, room);
    }

    void add_start_blocks(StartSegment& segment, AddressRange run) {
        const Memory& memory = *memory_.holding(run);
        for (auto at = blocks_.locate(raw(run.address)).after(); at && Address{at.key()} < run.end(); at = at.next()) {
            const Address address{at.key()};
            const Address limit = at.next() ? std::min(Address{at.next().key()}, run.end()) : run.end();
            segment.blocks.push_back({address, true_length(at.value(), limit - address, segment)});
            result_.allocs.push_back({.name = {BlockName::Kind::Negative, result_.allocs.size() + 1},
                                      .size = at.value().requested,
                                      .queue = memory.queue,
                                      .detail = {.pool = memory.pool, .stack = at.value().stack},
                                      .address = address});
        }
    }

    DeviceState& device_;
    const TraceBuilder& builder_;
    const RecordedSettings& settings_;
    HeldMemory memory_;
    Blocks blocks_;
    ComingRequest coming_;
    /// The first event of the run of releases that was settled last.
    std::size_t run_start_ = kMaxUint64;
    Rewound result_;
};

} // namespace

Rewound rewind(DeviceState& device) { return Rewinder(device).rewind(); }

} // namespace allocsim::snapshot
