#include "sim/studies/fuzz/finding.hpp"

#include "traces/formats/shared/labels.hpp"

namespace allocsim {

Finding::Finding(const Target& tested, const Counterexample& example, const Trace* source)
    : failure(example.failure), trial(example.trial), target{trial.applied_to(tested.strategy)},
      trace(trace_of(trial.draft, source)) {
    if (tested.against) {
        target.against = trial.applied_to(*tested.against);
    }
    // It is made to be shown to others.
    shorten_labels(trace);
    // So that the file alone says most of it. A trace never names a plugin, since none would be loaded.
    trace.header.allocator = target.strategy.info().is_plugin ? "" : target.strategy.as_written();
    const Bytes capacity = trial.device.capacity;
    trace.header.capacity = capacity != kUnknownCapacity ? std::optional{capacity} : std::nullopt;
}

} // namespace allocsim
