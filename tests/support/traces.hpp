#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim::test {

/// Reads JSON Lines from memory.
LoadedTrace read_lines(std::string_view jsonl);

/// A trace in shorthand, with events separated by `;`. Ids are names.
///
///     alloc a 100 align=8 queue=1 t=5; free a after=0:1,2:7; signal 0 1; wait 1 0 1; trim
///
/// `signal` takes a queue and a value; `wait` a queue, the queue that it waits on, and a value.
Trace sketch(std::string_view shorthand);

ReplayOptions with_capacity(Bytes capacity);

/// A run's report, and its placements as `segment:offset+length`, `oom` or `rejected`, separated by spaces.
struct Outcome {
    Report report;
    std::string placements;

    [[nodiscard]] const Metrics& metrics() const { return report.metrics; }
};

Outcome run(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options = {});
Outcome run(std::string_view shorthand, std::string_view strategy, const ReplayOptions& options = {});

} // namespace allocsim::test
