#include "sim/studies/fuzz/shrinker.hpp"

#include "sim/studies/fuzz/edits.hpp"

#include <set>

namespace allocsim {
namespace {

/// Edits of two events at once take a trial for each pair, so they wait until the draft is this short.
constexpr std::size_t kLongestForPairs = 40;
/// If it gains under a hundredth when cut into this many stretches, a draft is unlikely to gain much from more.
constexpr std::size_t kTellingStretches = 64;

class Shrinker {
public:
    Shrinker(Counterexample example, const Oracle& oracle, Freedom freedom, std::uint64_t& effort)
        : best_(std::move(example)), oracle_(oracle), freedom_(freedom), effort_(effort) {}

    Counterexample shrink() && {
        cut_after_failure();
        for (std::size_t before = kMaxUint64; std::exchange(before, improvements_) != improvements_;) {
            edit_stretches();
            if (freedom_ != Freedom::None) {
                merge_neighbours();
            }
            // Fewer events matter most, and make all other edits cheaper.
            if (improvements_ == before) {
                edit_pairs();
            }
            if (improvements_ == before && freedom_ != Freedom::None) {
                simplify();
            }
        }
        return std::move(best_);
    }

private:
    [[nodiscard]] const Draft& draft() const { return best_.trial.draft; }

    /// Keeps the candidate if it fails.
    bool judge(Trial candidate) {
        tidy(candidate.draft);
        effort_ -= std::min<std::uint64_t>(effort_, candidate.draft.size());
        const std::optional<Failure> failure = candidate.draft.empty() ? std::nullopt : oracle_(candidate);
        if (failure) {
            best_ = {std::move(candidate), *failure};
            ++improvements_;
        }
        return failure.has_value();
    }

    template <class Edit>
    bool attempt_trial(Edit edit) {
        if (effort_ == 0) {
            return false;
        }
        Trial candidate = best_.trial;
        edit(candidate);
        return judge(std::move(candidate));
    }

    template <class Edit>
    bool attempt(Edit edit) {
        if (effort_ == 0) {
            return false;
        }
        Trial candidate = best_.trial;
        edit(candidate.draft);
        return candidate.draft != draft() && judge(std::move(candidate));
    }

    void cut_after_failure() {
        if (const std::optional<std::size_t> event = best_.failure.event; event && *event + 1 < draft().size()) {
            attempt([&](Draft& events) { events.resize(*event + 1); });
        }
    }

    /// In halves, then quarters, and so on; from the end, so that the positions still to be tried stay as they are.
    void edit_stretches() {
        std::vector edits{drop_transients, drop_all_but_frees, drop_frees};
        if (freedom_ != Freedom::None) {
            edits.insert(edits.end(), {merge_survivors, make_plain});
        }
        for (std::size_t length = draft().size(); length > 0;
             length = std::min(length / 2 + (length > 2 ? length % 2 : 0), draft().size())) {
            const std::size_t before = draft().size();
            for (const auto edit : edits) {
                for (std::size_t to = draft().size(); to > 0;) {
                    const Stretch stretch{to - std::min(to, length), to};
                    if (attempt([&](Draft& events) { edit(events, stretch); })) {
                        cut_after_failure();
                    }
                    to = std::min(stretch.from, draft().size());
                }
            }
            const bool has_stalled = before / length >= kTellingStretches && before - draft().size() < before / 100;
            // A round takes about two trials for each event, and the last round must gain nothing.
            if (has_stalled && Uint128{draft().size()} * draft().size() * 4 > effort_) {
                effort_ = 0;
            }
        }
    }

    [[nodiscard]] bool is_alloc(std::size_t event) const {
        return event < draft().size() && draft()[event].op == Op::Alloc;
    }

    bool attempt_merge(std::size_t gone, std::size_t kept) {
        return is_alloc(gone) && is_alloc(kept) && attempt([&](Draft& events) { merge_allocs(events, gone, kept); });
    }

    void merge_neighbours() {
        std::size_t later = draft().size();
        for (std::size_t event = draft().size(); event-- > 0;) {
            if (is_alloc(event)) {
                static_cast<void>(attempt_merge(later, event) || attempt_merge(event, later));
                later = event;
            }
        }
    }

    void edit_pairs() {
        for (std::size_t first = 0; first < draft().size() && draft().size() <= kLongestForPairs; ++first) {
            for (std::size_t second = first + 1; second < draft().size(); ++second) {
                if (attempt([&](Draft& events) {
                        events.erase(events.begin() + static_cast<std::ptrdiff_t>(second));
                        events.erase(events.begin() + static_cast<std::ptrdiff_t>(first));
                    }) ||
                    (freedom_ != Freedom::None && (attempt_merge(first, second) || attempt_merge(second, first)))) {
                    return;
                }
            }
        }
    }

    void simplify() {
        attempt([](Draft& events) { std::ranges::for_each(events, [](DraftEvent& event) { event.time = Nanos{}; }); });
        if (freedom_ == Freedom::EventsAndConditions) {
            simplify_conditions();
        }
        simplify_queues();
        for (std::size_t event = 0; event < draft().size(); ++event) {
            simplify_event(event);
        }
        attempt(compact_values);
    }

    /// Tries simpler values of the number that `field` finds in a trial.
    template <class Field>
    void simplify_number(Field field) {
        for (const std::uint64_t number : simpler_numbers(raw(field(best_.trial)))) {
            if (attempt_trial([&](Trial& trial) { field(trial) = Bytes{number}; })) {
                return;
            }
        }
    }

    void simplify_event(std::size_t event) {
        for (std::size_t point = draft()[event].points.size(); point-- > 0 && draft()[event].op == Op::Free;) {
            attempt([&](Draft& events) {
                events[event].points.erase(events[event].points.begin() + static_cast<std::ptrdiff_t>(point));
            });
        }
        if (draft()[event].op != Op::Signal) {
            attempt([&](Draft& events) { events[event].queue = 0; });
        }
        if (is_alloc(event)) {
            attempt([&](Draft& events) { events[event].pool = 0; });
        }
        // Rounder numbers make a short trace legible, and would not help a long one.
        if (is_alloc(event) && draft().size() <= kLongestForPairs) {
            simplify_number([event](Trial& trial) -> Bytes& { return trial.draft[event].align; });
            simplify_number([event](Trial& trial) -> Bytes& { return trial.draft[event].size; });
        }
    }

    /// Each queue takes the lowest number that works, even one that another has.
    void simplify_queues() {
        std::set<std::uint64_t> queues;
        for (const DraftEvent& event : draft()) {
            queues.insert(event.queue);
            std::ranges::for_each(event.points, [&](DraftPoint point) { queues.insert(point.queue); });
        }
        for (const std::uint64_t queue : queues) {
            for (std::uint64_t lower = 0; lower < std::min<std::uint64_t>(queue, queues.size()); ++lower) {
                if (attempt([&](Draft& events) { rename_queue(events, queue, lower); })) {
                    break;
                }
            }
        }
    }

    void simplify_conditions() {
        for (std::size_t item = best_.trial.varied.size(); item-- > 0;) {
            attempt_trial(
                [&](Trial& trial) { trial.varied.erase(trial.varied.begin() + static_cast<std::ptrdiff_t>(item)); });
        }
        if (best_.trial.device.address_order != AddressOrder::Falling) {
            attempt_trial([](Trial& trial) { trial.device.address_order = AddressOrder::Falling; });
        }
        if (!best_.trial.engine.stalls) {
            attempt_trial([](Trial& trial) { trial.engine.stalls = true; });
        }
        simplify_number([](Trial& trial) -> Bytes& { return trial.device.page_size; });
        // Sizes often matter only in proportion to each other.
        for (unsigned shift = 32; shift > 0; shift /= 2) {
            while (raw(best_.trial.device.capacity) >> shift > 0 &&
                   attempt_trial([&](Trial& trial) { scale_down(trial, shift); })) {
            }
        }
        simplify_number([](Trial& trial) -> Bytes& { return trial.device.capacity; });
    }

    static void scale_down(Trial& trial, unsigned shift) {
        const auto scale = [shift](Bytes& size) { size = std::max(Bytes{raw(size) >> shift}, std::min(size, 1_B)); };
        scale(trial.device.capacity);
        scale(trial.device.page_size);
        for (DraftEvent& event : trial.draft) {
            scale(event.size);
            scale(event.align);
        }
    }

    Counterexample best_;
    const Oracle& oracle_;
    Freedom freedom_;
    std::uint64_t& effort_;
    std::size_t improvements_ = 0;
};

} // namespace

Counterexample shrink(Counterexample example, const Oracle& oracle, Freedom freedom, std::uint64_t& effort) {
    return Shrinker(std::move(example), oracle, freedom, effort).shrink();
}

} // namespace allocsim
