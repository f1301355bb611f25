#pragma once

#include "strategies/models/registry.hpp"

namespace allocsim {

/// `PYTORCH_CUDA_ALLOC_CONF=...` for a choice of `caching`, ready for a shell.
std::string alloc_conf_line(const StrategyChoice& strategy);

} // namespace allocsim
