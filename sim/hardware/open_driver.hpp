#pragma once

#include "sim/hardware/heaps/backend.hpp"

namespace allocsim {

/// Null for the model. Throws MachineError if there is no such driver or device.
std::unique_ptr<Driver> open_driver(Backend backend);

/// CUDA's first device, else HIP's. Throws MachineError.
std::unique_ptr<Driver> open_any_gpu();

} // namespace allocsim
