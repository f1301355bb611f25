#include "sim/studies/shared/experiment.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/hardware/backend.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// A real heap has only what is free, and other programs need some of that.
Bytes capacity_on(const Driver& driver, Bytes wanted, bool is_given) {
    const Bytes free = driver.memory().free;
    const std::string& backend = driver.identity().backend;
    if (is_given && wanted > free) {
        throw Hinted<MachineError>(backend + " has only " + format_size(free) + " free, and not " +
                                       format_size(wanted) + "; give less, or leave the option out",
                                   Hint::AboutCapacity);
    }
    if (!is_given && usable_share(free) == 0_B) {
        throw MachineError(backend + " has only " + format_size(free) + " free; end what is using it");
    }
    return is_given ? wanted : std::min(wanted, usable_share(free));
}

} // namespace

Experiment::Experiment(const TraceSource& source, const RunConditions& conditions, Listener listener)
    : driver(open_driver(conditions.backend)),
      prepared(source, {conditions.options.device.address_order, conditions.retire_lag, conditions.options.explains},
               listener),
      options(conditions.options), listener_(std::move(listener)) {
    Bytes& capacity = options.device.capacity;
    capacity = with_hint(Hint::AboutCapacity, [&] { return usable_capacity(trace().header, conditions.capacity); });
    options.driver = driver.get();
    if (driver) {
        capacity = capacity_on(*driver, capacity, conditions.capacity.has_value());
    }
}

std::optional<StrategyChoice> Experiment::recorded_strategy() {
    const std::string& allocator = trace().header.allocator;
    if (allocator.empty()) {
        return std::nullopt;
    }
    if (spec_name(allocator) == "plugin") {
        warn({"the trace names a plugin, which is never loaded for a file", Hint::TrustPlugin});
        return std::nullopt;
    }
    try {
        return StrategyChoice(allocator);
    } catch (const InputError& error) {
        warn({std::string("the recorded allocator is not modelled: ") + error.what()});
        return std::nullopt;
    }
}

std::optional<StrategyChoice> Experiment::exact_strategy() {
    const std::optional<StrategyChoice> recorded = trace().header.start ? recorded_strategy() : std::nullopt;
    if (!recorded || !can_replay_exactly(trace(), *recorded)) {
        return std::nullopt;
    }
    return fit_to_recording(trace(), *recorded);
}

StrategyChoice Experiment::default_strategy() {
    const std::optional<StrategyChoice> exact = exact_strategy();
    return exact ? *exact : recorded_strategy().value_or(StrategyChoice(kFallbackStrategy));
}

void Experiment::warn_of_idle_settings(const StrategyChoice& strategy, Bytes capacity) {
    for (std::string& warning : strategy.warnings(capacity)) {
        warn({std::move(warning)});
    }
}

void Experiment::warn_of_caveat() {
    if (const std::string caveat = prepared.what_if_caveat(); !caveat.empty()) {
        warn({"a what-if may be too low: " + caveat});
    }
}

void Experiment::warn_of_doubts(const Report& report) {
    if (!report.fidelity) {
        warn_of_caveat();
        if (prepared.misses_full_device(report.capacity)) {
            const Bytes least = round_up(prepared.retries.peak_reserved, 1_MiB).value_or(0_B);
            warn({fmt::format("a what-if may be too high: the recorded GPU was full {}, which made the allocator give "
                              "memory back, but its size is not recorded",
                              count_of(prepared.retries.count, "time")),
                  Hint::GiveCapacity, fmt::format("{}MiB", raw(least) / raw(1_MiB))});
        }
    } else if (const std::optional<Difference>& difference = report.fidelity->first_difference) {
        const HiddenSize& hidden = report.strategy.info().hidden_size;
        warn({fmt::format("the replay first differs from the recording at event {}: that has {}, and the "
                          "replay {}; figures from there on are the model's, not the GPU's{}",
                          difference->event, difference->recorded, difference->replayed,
                          report.strategy.names(hidden.setting) ? fmt::format(". {}", hidden.doubt) : "")});
    }
}

} // namespace allocsim
