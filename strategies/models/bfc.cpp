#include "strategies/models/registry.hpp"
#include "strategies/structures/best_fit_lists.hpp"

namespace allocsim {
namespace {

class Bfc final : public Strategy {
public:
    explicit Bfc(const StrategyContext& context)
        : device_(context.device),
          limit_(context.settings.is_set("memory-limit") ? context.settings.size("memory-limit") : device_.capacity()),
          slack_(slack_for(context.settings.fraction("fragmentation-fraction"), limit_)),
          step_(rounded(context.settings.flag("allow-growth") ? std::min(limit_, kFirstStep) : limit_)),
          collects_garbage_(context.settings.flag("garbage-collection")) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(kGranule, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const Bytes size = rounded(request.size);
        Chunk chunk = chunks_.take(kList, size);
        if (chunk == Chunk::None) [[unlikely]] {
            chunk = grow(size);
            if (chunk == Chunk::None && collects_garbage_ && release_idle_segments(size)) {
                chunk = grow(size);
            }
            if (chunk == Chunk::None) {
                const bool is_own_ceiling = size > room() && limit_ < device_.capacity();
                return Placement::refused(is_own_ceiling ? Status::OverLimit : Status::OutOfMemory);
            }
        }
        if (chunks_.length(chunk) - size >= std::min(size, slack_)) {
            chunks_.trim(chunk, size, kList);
        }
        return chunks_.placement(chunk);
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        chunks_.free(Chunk{handle.token}, kList);
    }

private:
    static constexpr Bytes kGranule = 256_B;
    static constexpr Bytes kFirstStep = 2_MiB;
    static constexpr Bytes kDefaultSlack = 128_MiB;
    static constexpr FreeList kList{0};

    struct HeldSegment {
        Segment segment;
        Chunk first{};
    };

    /// A size that would wrap becomes one that nothing can serve.
    static Bytes rounded(Bytes size) { return round_up(size, kGranule).value_or(Bytes{kMaxUint64}); }

    static Bytes slack_for(double fraction, Bytes limit) {
        return fraction > 0 ? Bytes{saturate(static_cast<Uint128>(fraction * static_cast<double>(raw(limit))))}
                            : kDefaultSlack;
    }

    /// What to ask for after a refusal. The single precision is the original's, and decides the segment's size.
    static Bytes backed_off(Bytes refused) {
        const Bytes smaller = rounded(Bytes{static_cast<std::uint64_t>(static_cast<float>(raw(refused)) * 0.9F)});
        // Rounding undoes the step for small sizes, where the original never returns.
        return std::min(smaller, refused - kGranule);
    }

    [[nodiscard]] Bytes room() const { return round_down(limit_ - held_, kGranule); }

    /// The original's step wraps to 0, after which it never returns.
    void double_step() { step_ = saturating_add(step_, step_); }

    /// The whole of a new segment, or none.
    Chunk grow(Bytes size) {
        if (size > room()) {
            return Chunk::None;
        }
        const bool was_step_enough = step_ >= size;
        while (step_ < size) {
            double_step();
        }
        for (Bytes wanted = std::min(step_, room()); wanted >= size; wanted = backed_off(wanted)) {
            if (const std::optional<Segment> segment = device_.reserve(wanted)) {
                held_ += wanted;
                if (was_step_enough) {
                    double_step();
                }
                return segments_.emplace_back(HeldSegment{*segment, chunks_.add_segment(*segment)}).first;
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
        if (idle == 0_B || size > limit_ - held_ + idle) {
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
    /// The size of the next segment.
    Bytes step_;
    bool collects_garbage_;
    Bytes held_;
    BestFitLists chunks_{1};
    std::vector<HeldSegment> segments_;
};

} // namespace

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
                        .fuzzable = true}},
        .create = create<Bfc>,
        .ceiling = [](const Settings& settings, Bytes /*capacity*/) { return ceiling_in(settings, "memory-limit"); },
        .breaks_ties_by_address = true};
}

} // namespace allocsim
