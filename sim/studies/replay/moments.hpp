#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// The positions of the events that these numbers or marks name, rising and each once. Throws InputError.
std::vector<std::size_t> find_moments(const Trace& trace, const std::vector<std::string>& wanted);

} // namespace allocsim
