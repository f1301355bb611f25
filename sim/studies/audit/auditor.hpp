#pragma once

#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

// Each makes a report's run again, on the model, and adds what it finds to the report's audit.

/// Only for a verified plugin that claims to recover and has no other fault. The built-in strategies are fuzzed for it,
/// and so are spared the second run.
void audit_recovery(const Experiment& experiment, Report& report);

/// Both strategies start cold. Throws InputError if one cannot.
void audit_agreement(const Experiment& experiment, Report& report, const StrategyChoice& reference, bool any_refusal);

/// No other thread may be at work, since the host's memory is counted for the whole process.
void audit_latency(const Experiment& experiment, std::span<Report* const> reports, const Listener& listener);

} // namespace allocsim
