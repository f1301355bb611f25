#include "sim/studies/shrink/shrink.hpp"

#include "sim/studies/shrink/reduction.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/retire_lag.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// In millions of events.
constexpr std::uint64_t kLeastEffort = 100;

[[noreturn]] void refuse_sound_trace(const ShrinkRequest& request, Experiment& experiment, const Target& target) {
    const std::string name = printable(target.strategy.as_written());
    const std::string lead = request.source.name() + ": there is nothing to shrink: ";
    if (target.against) {
        throw InputError(
            fmt::format("{}{} and {} place it alike", lead, name, printable(target.against->as_written())));
    }
    if (target.has_plugin()) {
        throw InputError(lead + name +
                         " shows no violation, leak, fragmentation, crash or hang on it; check the options");
    }
    Trace& trace = experiment.prepared.loaded.trace;
    if (const std::optional<Nanos> lag = request.conditions.retire_lag) {
        trace = with_retire_lag(std::move(trace), *lag);
    }
    if (const std::optional<Oom> oom = replay(trace, target.strategy, experiment.options).metrics.first_oom) {
        throw Hinted<InputError>(fmt::format("{}the first out-of-memory under {} has the cause {}, not fragmentation",
                                             lead, name, kOomCauseNames.at(raw(oom->cause))),
                                 Hint::RaiseCapacity);
    }
    throw Hinted<InputError>(fmt::format("{}{} serves it{} without a violation or running out of memory", lead, name,
                                         trace.header.start ? ", started cold," : ""),
                             Hint::GiveFailingConditions);
}

} // namespace

Shrunk study(const ShrinkRequest& request, const Listener& listener) {
    // Each trial adds the lag anew, to the events that are left.
    RunConditions conditions = request.conditions;
    const std::optional<Nanos> lag = std::exchange(conditions.retire_lag, std::nullopt);
    Experiment experiment(request.source, conditions, listener);
    experiment.prepared.ready_predictions();
    const Trace& trace = experiment.trace();
    const ReplayOptions& options = experiment.options;
    const Target target{request.strategy ? *request.strategy : experiment.default_strategy(), request.against,
                        request.any_refusal};
    const std::uint64_t millions =
        request.effort.value_or(std::max<std::uint64_t>(kLeastEffort, trace.events.size() / 1000));
    const std::optional<Reduction> reduction =
        reduce(target, {draft_of(trace), {}, options.device, options.engine, lag},
               {request.freedom, request.timeout, options.verifies, saturate(Uint128{millions} * 1'000'000)},
               listener.begin("shrinking"));
    if (!reduction) {
        refuse_sound_trace(request, experiment, target);
    }
    if (!reduction->is_minimal) {
        experiment.warn(
            {fmt::format("the result fails in the same way, but may not be minimal: to make sure would take more than "
                         "replaying {} million events",
                         format_count(millions)),
             request.freedom == Freedom::None ? Hint::AllowMerging : Hint::RaiseEffort});
    }
    return {Finding(target, reduction->smallest, &trace), experiment.prepared.summary.events + trace.start_blocks};
}

} // namespace allocsim
