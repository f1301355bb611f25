#include "sim/studies/fuzz/event_decoder.hpp"

#include "sim/studies/fuzz/dice.hpp"
#include "traces/base/random.hpp"

#include <bit>

namespace allocsim {
namespace {

enum class EventKind : std::uint8_t { Alloc, Free, BusyFree, Signal, Wait, Trim, Count };
enum class SizeKind : std::uint8_t {
    FewUnits,
    Any,
    Boundary,
    Repeated,
    Combined,
    Remaining,
    NearCapacity,
    NearWrap,
    Zero,
    Count
};
enum class AlignKind : std::uint8_t { One, Small, Large, Odd, Count };

template <class Kind>
using Weights = std::array<std::uint8_t, raw(Kind::Count)>;

/// Each kind is switched off in a third of the runs, since one kind often hides what another would show.
template <class Kind>
Weights<Kind> vary_weights(Dice& dice, Weights<Kind> weights) {
    for (std::uint8_t& weight : weights) {
        weight = static_cast<std::uint8_t>(weight * dice.among({1, 0, 3}));
    }
    return weights;
}

/// The character of one run.
struct Mix {
    Mix(std::span<const std::uint64_t, kMixWords> words, Bytes capacity) {
        Dice dice(words[0]);
        queues = dice.among<std::uint64_t>({1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 10, 20, 70});
        longest_frontier = dice.among<std::uint64_t>({1, 2, 3, queues});
        pools = dice.one_in(8) ? 3 : 1;
        scale = std::max<std::uint64_t>(raw(capacity) >> dice.among({3U, 1U, 2U, 4U, 5U, 7U, 10U, 14U}), 1);
        unit = std::bit_floor(std::max<std::uint64_t>(scale >> dice.among({3U, 0U, 6U, 63U}), 1));
        sizes_follow_alignment = dice.one_in(2);
        frees_on_other_queues = dice.one_in(3);
        dice = Dice(words[1]);
        events = vary_weights<EventKind>(dice, {8, 4, 6, 3, 1, 1});
        events[raw(EventKind::Alloc)] = std::max<std::uint8_t>(events[raw(EventKind::Alloc)], 8);
        aligns = vary_weights<AlignKind>(dice, {12, 4, 1, 1});
        dice = Dice(words[2]);
        sizes = vary_weights<SizeKind>(dice, {16, 12, 8, 8, 4, 2, 1, 1, 1});
    }

    /// Without what would fill a heap at once, or keep it from growing old.
    void suit(const Life& life) {
        queues = life.is_plain ? 1 : std::clamp<std::uint64_t>(queues, 2, 4);
        longest_frontier = std::min(longest_frontier, queues);
        pools = 1;
        scale = raw(life.scale);
        unit = std::max(std::bit_floor(scale / 8), raw(life.granule));
        size_step = life.is_plain ? life.granule : 1_B;
        events = life.is_plain ? Weights<EventKind>{1} : Weights<EventKind>{128, 64, 64, 48, 8, 0};
        aligns = {12, static_cast<std::uint8_t>(life.is_plain ? 0 : 2)};
        sizes = {std::max<std::uint8_t>(sizes[0], 4), std::max<std::uint8_t>(sizes[1], 4), sizes[2], sizes[3]};
    }

    std::uint64_t queues;
    std::uint64_t longest_frontier;
    std::uint64_t pools;
    /// Ordinary requests are up to this large, and some are multiples of the unit.
    std::uint64_t scale;
    std::uint64_t unit;
    Bytes size_step{1};
    bool sizes_follow_alignment;
    bool frees_on_other_queues;
    Weights<EventKind> events{};
    Weights<AlignKind> aligns{};
    Weights<SizeKind> sizes{};
};

class EventDecoder {
public:
    EventDecoder(const Mix& mix, Bytes capacity, std::size_t length)
        : mix_(mix), capacity_(raw(capacity)), submitted_(mix.queues) {
        draft_.reserve(2 * length);
    }

    /// `allocates` decides, if the event is a request or a free, which of them.
    void add(Dice dice, std::optional<bool> allocates = std::nullopt) {
        const auto kind = static_cast<EventKind>(dice.weighted(mix_.events));
        const std::uint64_t queue = dice.below(mix_.queues);
        if (kind == EventKind::Signal) {
            draft_.push_back({.op = Op::Signal, .queue = queue, .points = {submitted_point(dice, queue)}});
        } else if (kind == EventKind::Wait) {
            draft_.push_back(
                {.op = Op::Wait, .queue = queue, .points = {submitted_point(dice, dice.below(mix_.queues))}});
        } else if (kind == EventKind::Trim) {
            draft_.push_back({.op = Op::Trim});
        } else if (allocates.value_or(kind == EventKind::Alloc) || live_.empty()) {
            add_alloc(dice, queue);
        } else {
            add_free(dice, queue, kind == EventKind::BusyFree);
        }
    }

    void free_every_other() {
        std::vector<LiveBlock> kept;
        for (const LiveBlock& block : live_) {
            if (block.number % 2 == 1) {
                kept.push_back(block);
            } else {
                live_bytes_ -= block.size;
                draft_.push_back({.op = Op::Free, .block = block.number, .queue = block.queue});
            }
        }
        live_ = std::move(kept);
    }

    [[nodiscard]] std::size_t live_blocks() const { return live_.size(); }

    Draft finish() && { return std::move(draft_); }

private:
    struct LiveBlock {
        std::uint32_t number;
        std::uint64_t queue;
        /// 0 if it cannot have been served.
        std::uint64_t size;
    };

    /// Mostly the latest work. No signal or wait names work that was never submitted.
    DraftPoint submitted_point(Dice& dice, std::uint64_t queue) const {
        const std::uint64_t latest = submitted_[queue];
        return {queue, QueueValue{latest - std::min(latest, dice.among<std::uint64_t>({0, 0, 1, 2, 5}))}};
    }

    void add_alloc(Dice& dice, std::uint64_t queue) {
        const auto pool = static_cast<std::uint32_t>(dice.below(mix_.pools));
        const Bytes align{draw_align(dice)};
        Bytes size{draw_size(dice)};
        size = round_up(size, mix_.size_step).value_or(size);
        if (mix_.sizes_follow_alignment) {
            size = round_up(size, align).value_or(round_down(size, align));
        }
        const bool may_fit = raw(size) <= capacity_ - live_bytes_;
        live_bytes_ += may_fit ? raw(size) : 0;
        live_.push_back({blocks_, queue, may_fit ? raw(size) : 0});
        recent_sizes_.at(blocks_ % recent_sizes_.size()) = may_fit ? raw(size) : mix_.unit;
        draft_.push_back(
            {.op = Op::Alloc, .block = blocks_++, .queue = queue, .size = size, .align = align, .pool = pool});
    }

    void add_free(Dice& dice, std::uint64_t queue, bool is_busy) {
        const std::size_t position = dice.one_in(3) ? live_.size() - 1 : dice.below(live_.size());
        const LiveBlock block = std::exchange(live_[position], live_.back());
        live_.pop_back();
        live_bytes_ -= block.size;
        DraftEvent& event = draft_.emplace_back(DraftEvent{
            .op = Op::Free, .block = block.number, .queue = mix_.frees_on_other_queues ? queue : block.queue});
        for (std::uint64_t count = is_busy ? 1 + dice.below(mix_.longest_frontier) : 0; count > 0; --count) {
            const std::uint64_t user = event.points.empty() && !dice.one_in(3) ? block.queue : dice.below(mix_.queues);
            // The last use is mostly new work, now and then far on, beyond 32 bits.
            submitted_[user] += dice.one_in(64) ? std::uint64_t{1} << 32U : dice.among<std::uint64_t>({1, 1, 0});
            event.points.push_back(submitted_point(dice, user));
        }
    }

    std::uint64_t draw_align(Dice& dice) const {
        switch (static_cast<AlignKind>(dice.weighted(mix_.aligns))) {
        case AlignKind::Small:
            return dice.one_in(2) ? std::uint64_t{2} << dice.below(9)
                                  : std::bit_floor(mix_.unit) << dice.below(std::min<std::uint64_t>(
                                        4, 1U + static_cast<unsigned>(std::countl_zero(mix_.unit))));
        case AlignKind::Large:
            return std::uint64_t{1} << (dice.one_in(8) ? dice.below(64) : 9 + dice.below(14));
        case AlignKind::Odd:
            return dice.among<std::uint64_t>({3, 5, 7}) << dice.below(8);
        default:
            return 1;
        }
    }

    /// Arithmetic may wrap: any number is a valid size.
    std::uint64_t draw_size(Dice& dice) const {
        const auto nudge = [&] { return dice.among<std::uint64_t>({0, 1, kMaxUint64}); };
        const auto recent = [&] { return recent_sizes_.at(dice.below(recent_sizes_.size())); };
        const auto slack = [&] { return dice.below(std::uint64_t{1} << dice.among({0U, 1U, 4U, 8U, 12U, 22U})); };
        switch (static_cast<SizeKind>(dice.weighted(mix_.sizes))) {
        case SizeKind::Any:
            return 1 + dice.below(mix_.scale);
        case SizeKind::Boundary: {
            const std::uint64_t power =
                std::bit_floor(mix_.scale) >> dice.below(static_cast<std::uint64_t>(std::bit_width(mix_.scale)));
            const std::uint64_t step = power / 32 * dice.among<std::uint64_t>({0, 0, 1, 8, 16, 31});
            return power + step + nudge();
        }
        case SizeKind::Repeated:
            return std::max<std::uint64_t>(recent(), 1);
        case SizeKind::Combined: {
            // Sums and differences fit the holes that merging and cutting leave.
            const std::uint64_t first = recent();
            const std::uint64_t second = recent();
            return std::max<std::uint64_t>(
                dice.one_in(2) ? first + second : std::max(first, second) - std::min(first, second), 1);
        }
        case SizeKind::Remaining: {
            const std::uint64_t remaining = capacity_ - live_bytes_;
            return remaining - std::min(remaining, slack());
        }
        case SizeKind::NearCapacity: {
            const std::uint64_t below = capacity_ - std::min(capacity_, slack());
            return below + nudge();
        }
        case SizeKind::NearWrap: {
            const auto edge =
                dice.among<std::uint64_t>({kMaxUint64, kMaxUint64, 1ULL << 63U, 1ULL << 32U, 1ULL << 31U});
            const std::uint64_t distance = dice.one_in(4) ? dice.below(capacity_) : slack();
            return edge != kMaxUint64 && dice.one_in(2) ? edge + distance : edge - distance;
        }
        case SizeKind::Zero:
            return 0;
        default:
            return mix_.unit * (1 + dice.below(8));
        }
    }

    Mix mix_;
    std::uint64_t capacity_;
    /// By queue: the value of its latest work.
    std::vector<std::uint64_t> submitted_;
    std::vector<LiveBlock> live_;
    std::uint64_t live_bytes_ = 0;
    std::array<std::uint64_t, 4> recent_sizes_{};
    std::uint32_t blocks_ = 0;
    Draft draft_;
};

} // namespace

Draft decode_events(std::span<const std::uint64_t, kMixWords> mix, std::span<const std::uint64_t> events,
                    Bytes capacity) {
    EventDecoder decoder(Mix(mix, capacity), capacity, kEventsInAWord * events.size());
    for (std::uint64_t word : events) {
        for (std::size_t count = 0; count < kEventsInAWord; ++count) {
            decoder.add(Dice(word));
            word = Random(word).next();
        }
    }
    return std::move(decoder).finish();
}

Draft decode_life(std::span<const std::uint64_t, kMixWords> mix, std::uint64_t seed, const Life& life, Bytes capacity) {
    Mix character(mix, capacity);
    character.suit(life);
    EventDecoder decoder(character, capacity, life.churn / 2 + 2 * life.waves * life.blocks);
    Random random(seed);
    const auto step_towards = [&](std::uint64_t blocks, std::uint64_t odds_of_straying) {
        const bool strays = random.below(odds_of_straying) == 0;
        decoder.add(Dice(random.next()), (decoder.live_blocks() < blocks) != strays);
    };
    if (life.has_holes) {
        while (decoder.live_blocks() < life.most_blocks()) {
            decoder.add(Dice(random.next()), true);
        }
        decoder.free_every_other();
    }
    for (std::uint64_t wave = 0; wave < life.waves; ++wave) {
        while (wave > 0 && decoder.live_blocks() > life.blocks / 16) {
            step_towards(0, 8);
        }
        while (decoder.live_blocks() < life.blocks) {
            step_towards(life.blocks, 8);
        }
        for (std::uint64_t event = 0; event < life.churn / life.waves; ++event) {
            step_towards(life.blocks, 3);
        }
    }
    return std::move(decoder).finish();
}

} // namespace allocsim
