#include "strategies/models/bfc/advice.hpp"
#include "strategies/models/registry.hpp"
#include "strategies/structures/best_fit_lists.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/bfc_sizes.hpp"

namespace allocsim {
namespace bfc {
namespace {

/// The end of a two-ended pool that requests are served from, in the order of the parameter's choices.
enum class End : std::uint8_t { None, Lower, Upper };

bool preallocates(const Settings& settings) { return !settings.flag("allow-growth"); }

/// The books are kept as if blocks were always cut from a chunk's low end. For the upper end they are upside down.
class Bfc final : public Strategy {
public:
    explicit Bfc(const StrategyContext& context)
        : device_(context.device),
          limit_(context.settings.is_set("memory-limit") ? context.settings.size("memory-limit") : device_.usable()),
          slack_(slack_for(context.settings.fraction("fragmentation-fraction"), limit_)),
          step_(limit_, !preallocates(context.settings)),
          collects_garbage_(context.settings.flag("garbage-collection")), preallocates_(preallocates(context.settings)),
          end_(preallocates_ ? end_named(context.settings.choice("spatial-partitioning")) : End::None) {}

    [[nodiscard]] StrategyTraits traits() const override { return {.backs_off = true, .preallocates = preallocates_}; }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(kGranule, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const Bytes size = rounded(request.size);
        Chunk chunk = take(size);
        if (chunk == Chunk::None) [[unlikely]] {
            chunk = grow(size);
            if (chunk == Chunk::None && collects_garbage_ && release_idle_segments(size)) {
                chunk = grow(size);
            }
            if (chunk == Chunk::None) {
                const bool is_own_ceiling = size > room() && limit_ < device_.usable();
                return Placement::refused(is_own_ceiling ? Status::OverLimit : Status::OutOfMemory);
            }
        }
        if (chunks_.length(chunk) - size >= std::min(size, slack_) || (end_ == End::Upper && is_gap(chunk))) {
            chunks_.trim(chunk, size, kList);
        }
        return placement_of(chunk);
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        chunks_.free(Chunk{handle.token}, kList);
    }

    std::vector<Placement> adopt(const AdoptedSegment& adopted) override {
        // A recording does not show the step, but it is no smaller than a segment.
        step_.raise_to(std::min(adopted.segment.size, limit_));
        std::vector<Range> blocks = adopted.blocks;
        if (end_ == End::Upper) {
            std::ranges::reverse(blocks);
        }
        std::vector<Placement> placements;
        Chunk rest = add_segment(adopted.segment, false);
        const auto cut = [&](Bytes length) {
            return std::exchange(rest, length < chunks_.length(rest) ? chunks_.split(rest, length) : Chunk::None);
        };
        for (const Range& block : blocks) {
            const Bytes start =
                end_ == End::Upper ? adopted.segment.size - (block.end - Offset{}) : block.start - Offset{};
            if (const Bytes hole = start - (chunks_.placement(rest).offset - Offset{}); hole > 0_B) {
                chunks_.free(cut(hole), kList);
            }
            placements.push_back(placement_of(cut(block.length())));
        }
        if (rest != Chunk::None) {
            chunks_.free(rest, kList);
        }
        if (end_ == End::Upper) {
            std::ranges::reverse(placements);
        }
        return placements;
    }

private:
    static constexpr FreeList kList{0};

    struct HeldSegment {
        Segment segment;
        /// Where the books have it.
        Address address{};
        Chunk first{};
    };

    static End end_named(std::string_view name) {
        if (name == "off") {
            return End::None;
        }
        return name == "lower" ? End::Lower : End::Upper;
    }

    static Bytes slack_for(double fraction, Bytes limit) {
        return fraction > 0 ? Bytes{saturate(static_cast<Uint128>(fraction * static_cast<double>(raw(limit))))}
                            : kDefaultSlack;
    }

    [[nodiscard]] Bytes room() const { return round_down(saturating_sub(limit_, held_), kGranule); }

    /// The free chunk between the pool's two ends. A start state may have the pool in pieces, and it is in the last.
    [[nodiscard]] bool is_gap(Chunk chunk) const {
        return chunks_.is_last(chunk) && chunks_.placement(chunk).handle.segment == last_segment_.first;
    }

    /// In a two-ended pool, any hole that fits comes before the gap.
    Chunk take(Bytes size) {
        Chunk chunk = chunks_.take(kList, size);
        if (end_ != End::None && chunk != Chunk::None && is_gap(chunk)) [[unlikely]] {
            if (const Chunk hole = chunks_.take(kList, size); hole != Chunk::None) {
                chunks_.free(std::exchange(chunk, hole), kList);
            }
        }
        return chunk;
    }

    [[nodiscard]] Placement placement_of(Chunk chunk) const {
        Placement placement = chunks_.placement(chunk);
        if (end_ == End::Upper) [[unlikely]] {
            const Bytes end = placement.offset + placement.length - Offset{};
            placement.offset = Offset{} + (sizes_[raw(placement.handle.segment)] - end);
        }
        return placement;
    }

    /// One chunk over it, in use.
    Chunk add_segment(const Segment& segment, bool may_overlap) {
        Segment booked = segment;
        booked.address = end_ == End::Upper ? Address{~raw(segment.address + segment.size)} : segment.address;
        // A recorded address may be given to a larger segment than it had. Chunks are told apart by their addresses.
        const auto overlaps = [&](const HeldSegment& held) {
            return booked.address - held.address < held.segment.size || held.address - booked.address < segment.size;
        };
        for (std::size_t moves = 0; may_overlap && moves < segments_.size(); ++moves) {
            const auto other = std::ranges::find_if(segments_, overlaps);
            may_overlap = other != segments_.end();
            booked.address = may_overlap ? other->address + other->segment.size : booked.address;
        }
        if (segments_.empty() || booked.address > last_segment_.second) {
            last_segment_ = {segment.id, booked.address};
        }
        sizes_.resize(raw(segment.id) + std::size_t{1}, segment.size);
        held_ = saturating_add(held_, segment.size);
        return segments_.emplace_back(HeldSegment{segment, booked.address, chunks_.add_segment(booked)}).first;
    }

    /// The whole of a new segment, or none.
    Chunk grow(Bytes size) {
        if (size > room()) {
            return Chunk::None;
        }
        for (Bytes wanted = std::min(step_.raise_to(size), room()); wanted >= size; wanted = backed_off(wanted)) {
            if (const std::optional<Segment> segment = device_.reserve(wanted)) {
                step_.note_success();
                return add_segment(*segment, true);
            }
        }
        return Chunk::None;
    }

    /// All of them, unless even that would leave no room under the limit. Returns whether any went.
    bool release_idle_segments(Bytes size) {
        Bytes idle;
        for (const HeldSegment& held : segments_) {
            idle += chunks_.is_idle(held.first) ? held.segment.size : 0_B;
        }
        if (idle == 0_B || size > saturating_sub(limit_, held_ - idle)) {
            return false;
        }
        for (const HeldSegment& held : std::exchange(segments_, {})) {
            if (chunks_.is_idle(held.first)) {
                chunks_.remove_segment(held.first);
                device_.release(held.segment);
            } else {
                segments_.push_back(held);
            }
        }
        held_ -= idle;
        return true;
    }

    Device& device_;
    Bytes limit_;
    /// A chunk is cut if that saves this much, or half of it.
    Bytes slack_;
    GrowthStep step_;
    bool collects_garbage_;
    bool preallocates_;
    End end_;
    Bytes held_;
    BestFitLists chunks_{1};
    std::vector<HeldSegment> segments_;
    /// By segment.
    std::vector<Bytes> sizes_;
    /// The highest in the books.
    std::pair<SegmentId, Address> last_segment_{};
};

std::vector<std::string> review(const Settings& settings, Bytes capacity) {
    if (advice_for(settings) == nullptr || settings.size("memory-limit") <= capacity) {
        return {};
    }
    return {"memory-limit is above the capacity of " + format_size(capacity) +
            ", which is by default the recording's limit; to try a higher limit, give a higher capacity instead"};
}

} // namespace
} // namespace bfc

StrategyInfo bfc_info() {
    return {
        .name = "bfc",
        .models = "XLA and TensorFlow",
        .summary = "Best fit with coalescing, in segments that double in size.",
        .parameters = {{.name = "memory-limit",
                        .default_value = "capacity",
                        .help = "most bytes to hold from the device",
                        .unset = "capacity",
                        .fuzzable = true},
                       {.name = "allow-growth",
                        .kind = Parameter::Kind::Flag,
                        .default_value = "true",
                        .help = "start at 2 MiB and grow, instead of taking the whole limit at once",
                        .tunable = true,
                        .fuzzable = true},
                       {.name = "garbage-collection",
                        .kind = Parameter::Kind::Flag,
                        .default_value = "false",
                        .help = "give idle segments back before a request fails",
                        .tunable = true,
                        .fuzzable = true},
                       {.name = "fragmentation-fraction",
                        .kind = Parameter::Kind::Fraction,
                        .default_value = "0",
                        .help = "always cut a chunk if that saves this share of the limit; 0 means 128 MiB",
                        .tunable = true,
                        .fuzzable = true},
                       {.name = "spatial-partitioning",
                        .kind = Parameter::Kind::Choice,
                        .default_value = "off",
                        .help = "without growth: the end of XLA's two-ended pool that requests are served from",
                        .choices = {"off", "lower", "upper"},
                        .fuzzable = true,
                        .is_rare = true},
                       {.name = "framework",
                        .kind = Parameter::Kind::Choice,
                        .default_value = "none",
                        .help = "whose environment variables to give advice in",
                        .choices = {"none", "jax", "tensorflow"},
                        .is_rare = true}},
        .create = create<bfc::Bfc>,
        .review = bfc::review,
        .ceiling = [](const Settings& settings, Bytes /*capacity*/) { return ceiling_in(settings, "memory-limit"); },
        .can_adopt = true,
        .unrecorded_variants = {"spatial-partitioning=lower"},
        .usual_alternatives = {"allow-growth=false", "allow-growth=true"},
        .release_keys = {"garbage-collection", "spatial-partitioning", "framework"},
        .breaks_ties_by_address = true,
        .preallocates = bfc::preallocates,
        .advice_for = bfc::advice_for};
}

} // namespace allocsim
