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

Preparation preparation_for(const RunConditions& conditions) {
    return {conditions.options.device.address_order, conditions.retire_lag, conditions.options.explains};
}

} // namespace

Experiment::Experiment(const TraceSource& source, const RunConditions& conditions, Listener listener)
    : driver(open_driver(conditions.backend)), prepared(source, preparation_for(conditions), listener),
      options(conditions.options), listener_(std::move(listener)) {
    set_capacity(conditions);
}

Experiment::Experiment(LoadedTrace loaded, const RunConditions& conditions, Listener listener)
    : prepared(std::move(loaded), preparation_for(conditions), listener), options(conditions.options),
      listener_(std::move(listener)) {
    set_capacity(conditions);
}

void Experiment::set_capacity(const RunConditions& conditions) {
    Bytes& capacity = options.device.capacity;
    capacity = with_hint(Hint::AboutCapacity, [&] { return usable_capacity(trace().header, conditions.capacity); });
    options.driver = driver.get();
    options.program = prepared.program;
    if (driver) {
        capacity = capacity_on(*driver, capacity, conditions.capacity.has_value());
    }
    const Bytes had = std::max(trace().header.capacity, prepared.recorded.peak_reserved).value_or(0_B);
    if (options.recorded_gpu && *options.recorded_gpu < had) {
        throw Hinted<InputError>(fmt::format("{} is less than the {} that the recorded allocator had",
                                             format_size(*options.recorded_gpu), format_size(had)),
                                 Hint::AboutRecordedGpu);
    }
}

StrategyChoice Experiment::default_strategy() {
    if (prepared.unusable_allocator) {
        warn(*prepared.unusable_allocator);
    }
    return prepared.own.value_or(StrategyChoice(kFallbackStrategy));
}

void Experiment::warn_of_idle_settings(const StrategyChoice& strategy, Bytes capacity) {
    for (std::string& warning : strategy.warnings(capacity)) {
        warn({std::move(warning)});
    }
}

void Experiment::warn_of_caveat() {
    const std::string caveat = prepared.what_if_caveat();
    const std::string death = prepared.summary.fatal_request ? prepared.why_at_least() : "";
    if (!caveat.empty() || !death.empty()) {
        warn({fmt::format("a what-if may be too low: {}{}{}", caveat, caveat.empty() || death.empty() ? "" : "; and ",
                          death)});
    }
}

void Experiment::warn_of_doubts(const Report& report) {
    if (!report.fidelity) {
        warn_of_caveat();
        if (prepared.misses_full_device(report.capacity)) {
            const Bytes least = round_up(prepared.recorded.peak_reserved.value_or(0_B), 1_MiB).value_or(0_B);
            warn({fmt::format("a what-if may be too high: the recorded GPU was full {}, which made the allocator give "
                              "memory back, but its size is not recorded",
                              count_of(prepared.recorded.retries, "time")),
                  Hint::GiveCapacity, fmt::format("{}MiB", raw(least) / raw(1_MiB))});
        }
    } else if (const std::optional<Difference>& difference = report.fidelity->first_difference) {
        const HiddenSize& hidden = report.strategy.info().hidden_size;
        warn({fmt::format("the replay first differs from the recording at event {}: that has {}, and the "
                          "replay {}; figures from there on are the model's, not the GPU's{}",
                          difference->event, difference->recorded, difference->replayed,
                          report.strategy.names(hidden.setting) ? fmt::format(". {}", hidden.doubt) : "")});
        if (prepared.summary.count(Op::Driver) == 0 && report.strategy.limit_advice() == nullptr &&
            !trace().header.facts.is_start_fitted) {
            warn({"the history has no segment events; if skip_actions left them out, its start and its reserved memory "
                  "are unknown"});
        }
    }
}

std::deque<Experiment> experiments_on_every_gpu(const TraceSource& source, const RunConditions& conditions,
                                                const Listener& listener, bool is_one_of_several) {
    std::deque<Experiment> experiments;
    std::vector<LoadedTrace> traces = source.load_every_gpu(listener);
    for (LoadedTrace& loaded : traces) {
        const std::string device = traces.size() > 1 ? printable(loaded.trace.header.device) : "";
        const std::string name = device.empty() ? source.name() : fmt::format("{} ({})", source.name(), device);
        Listener own = listener;
        if (is_one_of_several || !device.empty()) {
            own.warn = [warn = listener.warn, place = is_one_of_several ? name : device](Notice notice) {
                notice.fact = place + ": " + notice.fact;
                warn(notice);
            };
        }
        experiments.emplace_back(std::move(loaded), conditions, std::move(own)).name = name;
    }
    return experiments;
}

} // namespace allocsim
