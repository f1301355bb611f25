#include "sim/studies/fuzz/gauge.hpp"

#include "sim/studies/fuzz/isolation.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/random.hpp"

#include <bit>
#include <chrono>
#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::uint64_t kGranulesForManyBlocks = std::uint64_t{1} << 21U;
constexpr std::uint64_t kFewBlocks = 256;
constexpr std::uint64_t kManyBlocks = 16'384;
constexpr std::uint64_t kMostBlocks = 131'072;
constexpr std::size_t kTimedEvents = 8192;
constexpr std::size_t kEventsOfAge = 65'536;
// How many times slower than among few blocks. A deeper tree and a colder cache stay far below a limit, and a walk of
// the heap far above. Work that grows as fast but is light, such as moving a table, shows only among the most.
constexpr double kSuspectAmongMany = 3;
constexpr double kLimitAmongMany = 10;
constexpr double kLimitAmongMost = 30;
constexpr int kConfirmations = 3;

/// Keeps the time for each event of the quickest chunk. Other work on the machine only ever makes a chunk slower.
class ChunkClock final : public RunObserver {
public:
    ChunkClock(TimeLimit limit, std::size_t events) : watchdog_(limit, events), first_timed_(events - kTimedEvents) {}

    Flow take(const RunChunk& chunk) override {
        const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - begun_;
        // The last chunk may have a few cheap events alone.
        if (const std::size_t events = chunk.end_event - chunk.first_event;
            chunk.first_event >= first_timed_ && events >= kTimedEvents / 32) {
            quickest = std::min(quickest, taken.count() / static_cast<double>(events));
        }
        watchdog_.take(chunk);
        begun_ = std::chrono::steady_clock::now();
        return Flow::Continue;
    }

    double quickest = std::numeric_limits<double>::infinity();

private:
    Watchdog watchdog_;
    std::size_t first_timed_;
    std::chrono::steady_clock::time_point begun_;
};

/// Every other block stays, and keeps the holes apart. Half of the rest are live, and are replaced one by one, often by
/// a block that fits no hole. So live and free blocks are both in proportion to `blocks` throughout.
Draft churn_among_holes(std::uint64_t blocks, Bytes granule, std::size_t untimed_churn) {
    Random random(1);
    Draft draft;
    std::vector<std::uint32_t> movable;
    std::uint32_t made = 0;
    const auto request = [&](std::uint64_t most_granules) {
        draft.push_back(
            {.op = Op::Alloc, .block = made, .size = Bytes{raw(granule) * random.between(1, most_granules)}});
        return made++;
    };
    const auto free_any = [&] {
        draft.push_back(
            {.op = Op::Free, .block = std::exchange(movable[random.below(movable.size())], movable.back())});
        movable.pop_back();
    };
    while (made < blocks) {
        request(16);
        movable.push_back(request(16));
    }
    while (movable.size() > blocks / 4) {
        free_any();
    }
    for (const std::size_t end = draft.size() + untimed_churn + kTimedEvents; draft.size() < end;) {
        free_any();
        movable.push_back(request(24));
    }
    return draft;
}

class Gauger {
public:
    Gauger(const Target& target, const Pinned& pinned, Nanos timeout)
        : target_(target), pinned_(pinned), limit_(TimeLimit::of(timeout)) {}

    Gauge gauge() && {
        find_scale();
        find_tight_device();
        for (const StrategyChoice* strategy : {&target_.strategy, target_.against ? &*target_.against : nullptr}) {
            gauge_.is_linear =
                gauge_.is_linear || (strategy != nullptr && (strategy->info().is_linear || is_slow(*strategy)));
        }
        if (target_.against) {
            gauge_.slowness.reset();
        }
        return std::move(gauge_);
    }

private:
    /// What `measure` returns in a child; 0 if the strategy cannot start or fails.
    template <class Measure>
    static auto measured(Measure measure) {
        const Shared<decltype(measure())> result;
        Child([&] {
            try {
                result[0] = measure();
            } catch (const std::runtime_error&) {
                result[0] = {};
            }
        }).wait();
        return result[0];
    }

    [[nodiscard]] Bytes page_size() const { return pinned_.page_size.value_or(1_B); }

    [[nodiscard]] Trial trial_of(Draft draft, Bytes capacity) const {
        Trial trial{std::move(draft)};
        trial.device.capacity = capacity;
        trial.device.page_size = page_size();
        return trial;
    }

    /// 0 if it grants nothing there.
    [[nodiscard]] Bytes granule_at(Bytes capacity) const {
        Draft draft;
        for (const Bytes size : {16_B, 256_B, 64_KiB, 2_MiB}) {
            draft.push_back({.op = Op::Alloc, .block = static_cast<std::uint32_t>(draft.size()), .size = size});
        }
        const Trial trial = trial_of(std::move(draft), capacity);
        return measured([&] {
            const Watchdog watchdog(limit_, 0);
            const std::vector<Placement> placements = placements_in(trial, target_.strategy, nullptr);
            const auto first = std::ranges::find(placements, Status::Ok, &Placement::status);
            return first == placements.end() ? 0_B : Bytes{std::bit_floor(raw(std::min(first->length, capacity)))};
        });
    }

    bool try_capacity(Bytes wanted) {
        const Bytes capacity = pinned_.capacity.value_or(std::min(wanted, target_.largest_capacity()));
        const Bytes granule = granule_at(capacity);
        if (granule > 0_B || gauge_.capacity == 0_B) {
            gauge_ = {capacity, std::max(granule, 1_B)};
        }
        return granule > 0_B;
    }

    void find_scale() {
        if ((try_capacity(1_GiB) || try_capacity(16_MiB) || try_capacity(64_GiB) || try_capacity(64_KiB)) &&
            raw(gauge_.capacity) / raw(gauge_.granule) < kGranulesForManyBlocks) {
            try_capacity(Bytes{std::min(raw(gauge_.granule), raw(1_GiB)) * kGranulesForManyBlocks});
        }
    }

    void find_tight_device() {
        gauge_.tight = measured([&] {
            return find_tight_fit(gauge_.capacity, page_size(), [&](Bytes size, Bytes capacity) {
                if (pinned_.capacity.value_or(capacity) != capacity) {
                    return false;
                }
                const Trial lone = trial_of(Draft(1, {.op = Op::Alloc, .size = size}), capacity);
                const Watchdog watchdog(limit_, 0);
                try {
                    return placements_in(lone, target_.strategy, nullptr)[0].status == Status::Ok;
                } catch (const InputError&) {
                    return false;
                }
            });
        });
        if (gauge_.tight.block == 0_B) {
            gauge_.tight = {gauge_.capacity, gauge_.capacity};
        }
    }

    [[nodiscard]] double nanos_for_each_call(const Trial& trial, const StrategyChoice& strategy) const {
        ChunkClock clock(limit_, trial.draft.size());
        placements_in(trial, strategy, &clock);
        return clock.quickest;
    }

    [[nodiscard]] Trial churn_among(std::uint64_t blocks, std::size_t untimed_churn = 0) const {
        return trial_of(churn_among_holes(blocks, gauge_.granule, untimed_churn), gauge_.capacity);
    }

    /// How many times as long a call takes in the second trial: the least of several processes, unless one is below
    /// `limit`.
    [[nodiscard]] double slowdown(const StrategyChoice& strategy, const Trial& base, const Trial& trial,
                                  double limit) const {
        double least = std::numeric_limits<double>::infinity();
        for (int round = 0; round < kConfirmations && least >= limit; ++round) {
            least = std::min(least, measured([&] {
                                 const double usual = nanos_for_each_call(base, strategy);
                                 return nanos_for_each_call(trial, strategy) / usual;
                             }));
        }
        return least;
    }

    bool blame(Trial trial, double ratio, const std::string& when) {
        gauge_.slowness = {std::move(trial),
                           Failure::of(FailureKind::Slow, std::nullopt,
                                       fmt::format("a call takes {:.0f} times as long {}", ratio, when))};
        return true;
    }

    bool is_slow(const StrategyChoice& strategy) {
        const std::uint64_t room = raw(gauge_.capacity) / raw(gauge_.granule) / 16;
        const std::uint64_t many = std::min(kManyBlocks, room);
        const std::uint64_t few = many / (kManyBlocks / kFewBlocks);
        if (few < 8) {
            return false;
        }
        const auto among = [&](std::uint64_t blocks) {
            return fmt::format("among {} blocks as among {}", format_count(blocks), format_count(few));
        };
        const Trial base = churn_among(few);
        Trial trial = churn_among(few, kEventsOfAge);
        if (const double ratio = slowdown(strategy, base, trial, kLimitAmongMany); ratio >= kLimitAmongMany) {
            gauge_.slows_with_age = true;
            return blame(std::move(trial), ratio,
                         fmt::format("after {} events as at first, among {} blocks", format_count(kEventsOfAge),
                                     format_count(few)));
        }
        trial = churn_among(many);
        const double ratio = slowdown(strategy, base, trial, kLimitAmongMany);
        if (ratio >= kLimitAmongMany) {
            return blame(std::move(trial), ratio, among(many));
        }
        if (ratio < kSuspectAmongMany || room < kMostBlocks) {
            return false;
        }
        trial = churn_among(kMostBlocks);
        const double greatest = slowdown(strategy, base, trial, kLimitAmongMost);
        return greatest >= kLimitAmongMost && blame(std::move(trial), greatest, among(kMostBlocks));
    }

    const Target& target_;
    const Pinned& pinned_;
    TimeLimit limit_;
    Gauge gauge_{};
};

} // namespace

Gauge gauge_target(const Target& target, const Pinned& pinned, Nanos timeout) {
    return Gauger(target, pinned, timeout).gauge();
}

} // namespace allocsim
