#include "strategies/models/registry.hpp"
#include "strategies/models/tlsf/heap.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {
namespace tlsf {
namespace {

Tile tile_of(Handle handle) { return Tile{handle.token}; }

/// The slabs that a request searches: the preferred one, and a few that lately took a busy block.
class SlabOrder {
public:
    [[nodiscard]] SegmentId preferred() const { return preferred_; }
    [[nodiscard]] std::span<const SegmentId> shortlist() const { return shortlist_; }

    void prefer(SegmentId slab) { preferred_ = slab; }

    void note_release(SegmentId slab, Frontier after) {
        if (after.empty()) {
            preferred_ = slab;
        } else if (std::ranges::find(shortlist_, slab) != shortlist_.end()) {
            return;
        } else if (shortlist_.size() < kShortlistLength) {
            shortlist_.push_back(slab);
        } else {
            shortlist_[cursor_] = slab;
            cursor_ = (cursor_ + 1) % kShortlistLength;
        }
    }

private:
    static constexpr std::size_t kShortlistLength = 4;

    SegmentId preferred_{};
    std::vector<SegmentId> shortlist_;
    std::size_t cursor_ = 0;
};

/// The pool around the heaps: deferred frees, the budget and slabs. Without slabs the fixed range is slab 0.
class Tlsf final : public Strategy {
public:
    explicit Tlsf(const StrategyContext& context)
        : device_(context.device), alignment_(context.settings.size("alignment")),
          slab_size_(context.settings.size("slab-size")), budget_(context.settings.size("budget")),
          defers_frees_(context.settings.flag("deferred-free")),
          rules_{.has_clean_tail = context.settings.choice("tail") == "clean",
                 .cut_loses_guard = context.settings.flag("defects")},
          guards_(context.queues.timelines(), context.settings.count("frontier-capacity"),
                  context.settings.choice("taint") == "clears"),
          parking_(context.queues.timelines(), guards_) {
        context.queues.report_to(parking_);
        if (slab_size_ == 0_B) {
            heap_size_ = round_down(reserve_whole_device(device_).size, alignment_);
            slabs_.emplace_back(heap_size_, rules_, guards_, parking_);
            return;
        }
        heap_size_ = slab_size_;
        const std::string place = "tlsf parameter slab-size: " + std::to_string(raw(slab_size_));
        if (!is_multiple(slab_size_, alignment_)) {
            throw InputError(place + " is not a multiple of the alignment, " + std::to_string(raw(alignment_)));
        }
        if (!add_slab()) {
            throw InputError(place + " exceeds the capacity; lower it or raise --capacity");
        }
    }

    [[nodiscard]] StrategyTraits traits() const override {
        return {.understands = Understands::Frontiers,
                .is_fixed_range = slab_size_ == 0_B,
                .recovers = slab_size_ == 0_B && guards_.taint_clears()};
    }

    [[gnu::flatten]] Placement allocate(const Request& request) override {
        if (request.size == 0_B || request.size > heap_size_ || !is_multiple(alignment_, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        if (exceeds_budget(request.size)) {
            return over_budget();
        }
        release_pending();
        const Bytes length = round_down(request.size + alignment_ - 1_B, alignment_);
        Handle found = find_in(order_.preferred(), length, request.queue);
        if (tile_of(found) == Tile::None) {
            found = find_in_other_slabs(length, request.queue);
            if (tile_of(found) == Tile::None) {
                return Placement::refused(Status::OutOfMemory);
            }
        }
        Heap& slab = slabs_[raw(found.segment)];
        if (exceeds_budget(length)) {
            slab.put_back(tile_of(found));
            return over_budget();
        }
        slab.grant(tile_of(found), length);
        charged_ += length;
        order_.prefer(found.segment);
        return {slab.offset_of(tile_of(found)), length, found};
    }

    [[gnu::flatten]] void free(Handle handle, QueueId /*queue*/, Frontier after) override {
        if (budget_ > 0_B) {
            charged_ -= slabs_[raw(handle.segment)].length_of(tile_of(handle));
        }
        if (defers_frees_) {
            pending_.push_back({handle, after});
        } else {
            release(handle, after);
        }
    }

    void expect_frees(Handle soon, Handle later) const override {
        if (soon.segment != SegmentId::None && later.segment != SegmentId::None) {
            slabs_[raw(soon.segment)].prefetch_neighbours(tile_of(soon));
            slabs_[raw(later.segment)].prefetch(tile_of(later));
        }
    }

    void trim() override { release_pending(); }

private:
    struct PendingFree {
        Handle handle;
        Frontier after;
    };

    [[nodiscard]] bool exceeds_budget(Bytes more) const { return budget_ > 0_B && more > budget_ - charged_; }

    [[nodiscard]] Placement over_budget() const {
        return Placement::refused(budget_ < device_.capacity() ? Status::OverLimit : Status::OutOfMemory);
    }

    void release(Handle handle, Frontier after) {
        slabs_[raw(handle.segment)].release(tile_of(handle), after);
        order_.note_release(handle.segment, after);
    }

    void release_pending() {
        for (; !pending_.empty(); pending_.pop_back()) {
            release(pending_.back().handle, pending_.back().after);
        }
    }

    Handle find_in(SegmentId slab, Bytes length, QueueId queue) {
        return {slab, raw(slabs_[raw(slab)].find(length, queue))};
    }

    [[gnu::noinline]] Handle find_in_other_slabs(Bytes length, QueueId queue) {
        for (const SegmentId slab : order_.shortlist()) {
            if (slab == order_.preferred()) {
                continue;
            }
            if (const Handle found = find_in(slab, length, queue); tile_of(found) != Tile::None) {
                return found;
            }
        }
        return slab_size_ > 0_B && add_slab() ? find_in(order_.preferred(), length, queue) : Handle{};
    }

    /// No slab is ever given back, so a slab's segment number is also its position.
    bool add_slab() {
        const std::optional<Segment> segment = device_.reserve(slab_size_);
        if (segment) {
            slabs_.emplace_back(slab_size_, rules_, guards_, parking_);
            order_.prefer(segment->id);
        }
        return segment.has_value();
    }

    Device& device_;
    Bytes alignment_;
    Bytes slab_size_;
    Bytes budget_;
    bool defers_frees_;
    Heap::Rules rules_;
    Guards guards_;
    Parking parking_;
    Bytes heap_size_;
    std::vector<Heap> slabs_;
    SlabOrder order_;
    std::vector<PendingFree> pending_;
    /// The summed lengths of live blocks; kept up only under a budget.
    Bytes charged_;
};

} // namespace
} // namespace tlsf

StrategyInfo tlsf_info() {
    using Kind = Parameter::Kind;
    return {.name = "tlsf",
            .models = "IREE",
            .summary = "Two-level segregated fit, whose free blocks remember the queue positions that make them safe.",
            .parameters =
                {
                    {.name = "alignment",
                     .default_value = "16",
                     .help = "granule of every offset and length",
                     .min = 16,
                     .power_of_two = true,
                     .tunable = true,
                     .fuzzable = true},
                    {.name = "frontier-capacity",
                     .kind = Kind::Count,
                     .default_value = "8",
                     .help = "queues that one free block can remember; more taint it",
                     .min = 1,
                     .max = 255,
                     .tunable = true,
                     .fuzzable = true},
                    {.name = "deferred-free",
                     .kind = Kind::Flag,
                     .default_value = "true",
                     .help = "batch frees until the next request, as the pool does",
                     .tunable = true,
                     .fuzzable = true},
                    {.name = "budget",
                     .default_value = "0",
                     .help = "limit on the summed lengths of live blocks; 0 is none",
                     .fuzzable = true},
                    {.name = "slab-size",
                     .default_value = "0",
                     .help = "grow by slabs of this size, a multiple of the alignment; 0 is one fixed range",
                     .tunable = true,
                     .fuzzable = true},
                    {.name = "taint",
                     .kind = Kind::Choice,
                     .default_value = "clears",
                     .help = "whether a taint goes once the block's frees are signalled",
                     .choices = {"clears", "permanent"},
                     .fuzzable = true},
                    {.name = "tail",
                     .kind = Kind::Choice,
                     .default_value = "clean",
                     .help = "whether never-granted bytes stay usable beside a busy block",
                     .choices = {"clean", "merged"},
                     .fuzzable = true},
                    {.name = "defects",
                     .kind = Kind::Flag,
                     .default_value = "false",
                     .help = "as the original: the rest of a cut block forgets that it is busy"},
                },
            .create = create<tlsf::Tlsf>,
            .ceiling = [](const Settings& settings, Bytes /*capacity*/) { return ceiling_in(settings, "budget"); }};
}

} // namespace allocsim
