#pragma once

#include "sim/engine/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "sim/hardware/heaps/figures.hpp"

namespace allocsim {

struct RealOutcome {
    HardwareFigures figures;
    std::optional<TouchResult> touch{};
};

enum class Touch : bool { No, Yes };

/// `run_engine` on a driver's memory and streams. All is given back by the time that it returns or throws.
RealOutcome run_for_real(const Trace& trace, const StrategyChoice& strategy, Driver& driver,
                         const ModelDeviceOptions& device, const EngineOptions& engine, Touch touch,
                         std::span<RunObserver* const> observers);

} // namespace allocsim
