#pragma once

#include "sim/engine/devices/costs.hpp"
#include "sim/hardware/heaps/driver.hpp"
#include "traces/base/progress.hpp"

#include <vector>

namespace allocsim {

/// The median time of a call of one size.
struct Timing {
    Bytes size;
    Nanos time;
};

struct Probe {
    DriverIdentity identity;
    Bytes total{};
    /// By how much a GPU's free memory falls for a plain allocation of one byte.
    std::optional<Bytes> allocation_step{};
    /// By CallKind, by rising size. Empty for a call that the device lacks.
    std::array<std::vector<Timing>, kCallKindNames.size()> timings{};
};

/// Throws MachineError.
Probe probe_driver(Driver& driver, const Progress& progress);

/// The line with the least squared relative error, of those that have no negative part. There must be a timing.
CallCost fit_cost(std::span<const Timing> timings);

} // namespace allocsim
