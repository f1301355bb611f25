#pragma once

#include <cstdint>

namespace allocsim {

enum class ExitStatus : std::uint8_t { Success = 0, Finding = 1, BadInput = 2, MachineFault = 3 };

} // namespace allocsim
