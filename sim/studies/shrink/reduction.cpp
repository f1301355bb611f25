#include "sim/studies/shrink/reduction.hpp"

#include "sim/studies/fuzz/isolation.hpp"
#include "sim/studies/fuzz/recovery.hpp"
#include "sim/studies/shrink/ballast.hpp"

namespace allocsim {
namespace {

std::vector<Bytes> sizes_by_block(const Draft& draft) {
    std::vector<Bytes> sizes;
    for (const DraftEvent& event : draft) {
        if (event.op == Op::Alloc) {
            sizes.push_back(event.size);
        }
    }
    return sizes;
}

} // namespace

std::optional<Reduction> reduce(const Target& target, Trial trial, const ReductionOptions& options,
                                const Progress& progress) {
    const Checks all{.safety = options.verifies, .fragmentation = true};
    const TimeLimit limit = TimeLimit::of(options.timeout);
    std::optional<Failure> failure =
        target.has_plugin() ? examine_isolated(target, trial, all, limit) : examine(target, trial, all);
    // A leak looks like fragmentation, or like nothing, until the heap is emptied.
    if (target.strategy.info().is_plugin && !target.against &&
        (!failure || failure->kind == FailureKind::Fragmentation)) {
        Trial emptied = trial;
        empty_heap(emptied.draft, std::min(trial.device.capacity, target.largest_capacity()),
                   trial.retire_lag.value_or(Nanos{}));
        const std::optional<Failure> found = examine_isolated(target, emptied, {.safety = false, .repeats = 0}, limit);
        if (found && found->kind == FailureKind::Leak) {
            trial = std::move(emptied);
            failure = found;
        }
    }
    if (!failure) {
        return std::nullopt;
    }

    const FailureKind kind = failure->kind;
    const Prober prober(target,
                        {.safety = options.verifies && kind != FailureKind::Fragmentation,
                         .fragmentation = kind == FailureKind::Fragmentation,
                         .recovery = kind == FailureKind::Leak,
                         .repeats = 0},
                        options.timeout, *failure);
    const Counterexample original{std::move(trial), *failure};
    std::uint64_t effort = options.effort;
    const Oracle oracle = [&](const Trial& candidate) -> std::optional<Failure> {
        const std::optional<Failure> found = prober.probe(candidate);
        if (!found || found->kind != kind) {
            return std::nullopt;
        }
        if (progress) {
            progress(original.trial.draft.size() - candidate.draft.size(), original.trial.draft.size());
        }
        return found;
    };
    bool has_refused = false;
    // Merging could end in a request that fails by itself, or beside a range that fits: not the user's failure.
    const Oracle faithful = [&, sizes = sizes_by_block(original.trial.draft)](const Trial& candidate) {
        const std::optional<Failure> found = oracle(candidate);
        if (!found || !found->event || kind != FailureKind::Fragmentation) {
            return found;
        }
        const DraftEvent& request = candidate.draft[*found->event];
        const bool is_alike = request.size <= sizes[raw(request.source_block)] &&
                              (original.failure.has_long_range || !found->has_long_range);
        has_refused = has_refused || !is_alike;
        return is_alike ? found : std::nullopt;
    };
    Counterexample smallest = original;
    if (kind == FailureKind::Fragmentation) {
        const Prober gauge(target,
                           {.safety = false, .fragmentation = true, .recovery = false, .repeats = 0, .any_oom = true},
                           options.timeout, *failure);
        const Oracle runs_out = [&](const Trial& candidate) { return gauge.probe(candidate); };
        smallest = with_ballast(std::move(smallest), runs_out, faithful, options.freedom, effort);
    }
    smallest = shrink(std::move(smallest), faithful, options.freedom, effort);
    // It is minimal but for the drops that were refused as unfaithful.
    if (has_refused) {
        smallest = shrink(std::move(smallest), oracle, Freedom::None, effort);
    }
    return Reduction{prober.confirms(smallest) ? smallest : original, effort > 0};
}

} // namespace allocsim
