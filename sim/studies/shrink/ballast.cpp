#include "sim/studies/shrink/ballast.hpp"

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

/// Up to this length the shrinker does well by itself, and keeps more of the program's own blocks.
constexpr std::size_t kLongestWithoutBallast = 1000;
constexpr std::size_t kFewestLastEvents = 16;

/// The last events of a tidy draft, with the allocs of what they free.
class LastEvents {
public:
    LastEvents(std::span<const DraftEvent> draft, std::size_t length, Freedom freedom) : draft_(draft) {
        const std::size_t from = draft.size() - length;
        std::vector<bool> is_freed(draft.size());
        for (const DraftEvent& event : draft.subspan(from)) {
            if (event.op == Op::Free) {
                is_freed[event.block] = true;
            }
        }
        // No strategy rounds a power of two up by much, as it might one huge block.
        std::uint64_t power = std::uint64_t{1} << 63U;
        for (std::size_t position = 0; position < draft.size(); ++position) {
            const DraftEvent& event = draft[position];
            if (position >= from || (event.op == Op::Alloc && is_freed[event.block])) {
                kept_.push_back({position, event.size});
            } else if (event.op == Op::Alloc && !event.failed) {
                const Bytes size = freedom == Freedom::None ? event.size : Bytes{std::exchange(power, power / 2)};
                if (size > 0_B) {
                    spare_.push_back({position, size});
                }
            }
        }
        std::ranges::stable_sort(spare_, std::greater{}, &Pick::size);
    }

    [[nodiscard]] Draft over(Bytes ballast) const {
        std::vector<Pick> picks = kept_;
        for (const Pick pick : spare_) {
            if (pick.size <= ballast) {
                ballast -= pick.size;
                picks.push_back(pick);
            }
        }
        std::ranges::sort(picks, {}, &Pick::position);
        Draft draft;
        for (const Pick pick : picks) {
            draft.emplace_back(draft_[pick.position]).size = pick.size;
        }
        tidy(draft);
        return draft;
    }

private:
    /// An event of the draft, and the size that it gets.
    struct Pick {
        std::size_t position = 0;
        Bytes size;
    };

    std::span<const DraftEvent> draft_;
    std::vector<Pick> kept_;
    /// Other allocs, the largest first.
    std::vector<Pick> spare_;
};

} // namespace

Counterexample with_ballast(Counterexample example, const Oracle& runs_out, const Oracle& fails, Freedom freedom,
                            std::uint64_t& effort) {
    const std::size_t count = std::min(example.failure.event.value_or(0) + 1, example.trial.draft.size());
    if (count <= kLongestWithoutBallast) {
        return example;
    }
    Draft whole = std::exchange(example.trial.draft, {});
    Trial trial = example.trial;
    const std::uint64_t kept_effort = effort / 2;
    for (std::size_t length = kFewestLastEvents; length < count / 2 && effort > kept_effort; length *= 2) {
        const LastEvents last_events({whole.data(), count}, length, freedom);
        const auto ask = [&](const Oracle& oracle, Bytes ballast) {
            trial.draft = last_events.over(ballast);
            effort -= std::min<std::uint64_t>(effort, trial.draft.size());
            return oracle(trial);
        };
        Bytes too_little;
        Bytes enough = trial.device.capacity;
        while (enough - too_little > 1_B && effort > kept_effort) {
            const Bytes middle = too_little + Bytes{raw(enough - too_little) / 2};
            (ask(runs_out, middle) ? enough : too_little) = middle;
        }
        // At the very edge a request may fail only by the strategy's rules, beside a range that is long enough.
        for (Bytes extra; extra <= trial.device.capacity - enough && effort > kept_effort;
             extra = saturating_add(extra, extra + 1_B)) {
            if (const std::optional<Failure> failure = ask(fails, enough + extra)) {
                return {std::move(trial), *failure};
            }
        }
    }
    example.trial.draft = std::move(whole);
    return example;
}

} // namespace allocsim
