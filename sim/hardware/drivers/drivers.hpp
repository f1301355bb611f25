#pragma once

#include "sim/hardware/heaps/driver.hpp"

namespace allocsim {

// Each throws MachineError, with one sentence, if there is no such driver or device.

std::unique_ptr<Driver> open_cuda(int ordinal);
std::unique_ptr<Driver> open_hip(int ordinal);
std::unique_ptr<Driver> open_host();

} // namespace allocsim
