#include "sim/studies/fuzz/trial.hpp"

#include "sim/analysis/run_analysis.hpp"
#include "sim/engine/placement_log.hpp"
#include "sim/studies/fuzz/recovery.hpp"
#include "sim/studies/fuzz/unsettled_memory.hpp"
#include "sim/studies/shared/outcome.hpp"
#include "traces/base/host_shortage.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/retire_lag.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

/// A long trace need not be run past the failure that is looked for.
class StopAtFailure final : public RunObserver {
public:
    StopAtFailure(const RunAnalysis& analysis, const Checks& checks) : analysis_(analysis), checks_(checks) {}

    Flow take(const RunChunk& /*chunk*/) override {
        const bool only_first_oom = checks_.fragmentation && !checks_.safety;
        return analysis_.first_violation() != nullptr || (only_first_oom && analysis_.first_oom()) ? Flow::Stop
                                                                                                   : Flow::Continue;
    }

private:
    const RunAnalysis& analysis_;
    const Checks& checks_;
};

Failure fragmentation_failure(const Oom& oom) {
    const Breakdown& held = oom.held;
    Failure failure =
        Failure::of(FailureKind::Fragmentation, oom.event,
                    fmt::format("it asks for {}, and {} is held and free, in ranges of up to {}", format_size(oom.size),
                                format_size(held.stranded + held.idle), format_size(held.largest_free)));
    failure.has_long_range = held.largest_free >= oom.size;
    return failure;
}

void run_trial(const Trial& trial, const Trace& trace, const StrategyChoice& strategy,
               std::vector<RunObserver*> observers) {
    std::erase(observers, nullptr);
    ModelDevice device(trial.device);
    run_engine(trace, strategy, device, trial.engine, observers);
}

class Examiner {
public:
    Examiner(const Target& target, const Trial& trial, const Onlookers& onlookers)
        : target_(target), trial_(trial), onlookers_(onlookers), strategy_(trial.applied_to(target.strategy)),
          trace_(trial.retire_lag ? with_retire_lag(trace_of(trial.draft), *trial.retire_lag) : trace_of(trial.draft)) {
    }

    std::optional<Failure> examine(const Checks& checks) {
        if (target_.against) {
            const std::vector<Placement> ours = placements_of(trace_, strategy_);
            note_exercise(ours);
            return difference(FailureKind::Mismatch, ours, placements_of(trace_, trial_.applied_to(*target_.against)),
                              "the reference");
        }
        RunAnalysis analysis(trace_, checks.safety ? Verify::Yes : Verify::No);
        PlacementLog log;
        StopAtFailure stop(analysis, checks);
        run_trial(trial_, trace_, strategy_, {&analysis, &log, &stop, onlookers_.observer});
        note_exercise(log.placements);
        if (const Violation* violation = analysis.first_violation()) {
            static_assert(raw(FailureKind::OutOfBounds) == raw(ViolationKind::OutOfBounds));
            return Failure::of(static_cast<FailureKind>(violation->kind), violation->event,
                               "the block got " + outcome_of(log.placements[raw(violation->block)]));
        }
        const std::optional<Oom>& oom = analysis.first_oom();
        if (checks.fragmentation && oom && (checks.any_oom || oom->cause >= OomCause::OtherPool)) {
            return fragmentation_failure(*oom);
        }
        std::optional<Failure> failure;
        for (unsigned repeat = 0; repeat < checks.repeats && !failure; ++repeat) {
            with_unsettled_memory(trial_.draft.size() + repeat, target_.has_plugin(), [&] {
                failure = difference(FailureKind::Nondeterministic, log.placements, placements_of(trace_, strategy_),
                                     "a second run");
            });
        }
        const bool may_leak = checks.recovery && analysis.run_start().traits.recovers;
        return failure || !may_leak ? failure : leak(log.placements);
    }

private:
    void note_exercise(std::span<const Placement> placements) const {
        if (onlookers_.exercise != nullptr) {
            *onlookers_.exercise = Exercise::of(trace_, placements);
        }
    }

    [[nodiscard]] std::vector<Placement> placements_of(const Trace& trace, const StrategyChoice& strategy) const {
        PlacementLog log;
        log.placements.reserve(trace.name_values.size());
        run_trial(trial_, trace, strategy, {&log, onlookers_.observer});
        return std::move(log.placements);
    }

    [[nodiscard]] std::optional<Failure> difference(FailureKind kind, const std::vector<Placement>& ours,
                                                    const std::vector<Placement>& theirs,
                                                    std::string_view whose) const {
        const auto [our, their] = std::ranges::mismatch(ours, theirs, [&](const Placement& a, const Placement& b) {
            return is_same_outcome(a, b, target_.any_refusal);
        });
        if (our == ours.end()) {
            return std::nullopt;
        }
        const auto alloc = std::ranges::find_if(trial_.draft, [block = our - ours.begin()](const DraftEvent& event) {
            return event.op == Op::Alloc && event.block == block;
        });
        return Failure::of(kind, alloc - trial_.draft.begin(),
                           fmt::format("the result is {}, but in {} {}", outcome_of(*our), whose, outcome_of(*their)));
    }

    [[nodiscard]] std::optional<Failure> leak(const std::vector<Placement>& placements) const {
        for (const std::size_t event : refusals_when_empty(trace_, placements)) {
            const std::size_t position = trace_.number_in_file(event);
            if (placements_of(trace_of({trial_.draft[position]}), strategy_)[0].status == Status::Ok) {
                return Failure::of(FailureKind::Leak, position,
                                   "nothing is live or busy, yet a request fails that a new heap serves");
            }
        }
        return std::nullopt;
    }

    const Target& target_;
    const Trial& trial_;
    Onlookers onlookers_;
    StrategyChoice strategy_;
    Trace trace_;
};

} // namespace

Failure Failure::of(FailureKind kind, std::optional<std::size_t> event, std::string_view detail) {
    Failure failure{kind, event};
    detail.copy(failure.detail.data(), failure.detail.size() - 1);
    return failure;
}

StrategyChoice Trial::applied_to(const StrategyChoice& strategy) const {
    return varied.empty() ? strategy : strategy.with(fmt::format("{}", fmt::join(varied, ",")));
}

std::vector<Placement> placements_in(const Trial& trial, const StrategyChoice& strategy, RunObserver* observer) {
    PlacementLog log;
    run_trial(trial, trace_of(trial.draft), strategy, {&log, observer});
    return std::move(log.placements);
}

std::optional<Failure> examine(const Target& target, const Trial& trial, const Checks& checks,
                               const Onlookers& onlookers) {
    try {
        const std::optional<Failure> failure = Examiner(target, trial, onlookers).examine(checks);
        // A plugin can pass a failure of its own `malloc` on only as a refusal.
        if (failure && target.has_plugin()) {
            check_host_memory();
        }
        return failure;
    } catch (const StrategyFault& fault) {
        return Failure::of(FailureKind::Misuse, std::nullopt, fault.what());
    }
}

} // namespace allocsim
