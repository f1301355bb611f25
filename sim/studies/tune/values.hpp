#pragma once

#include "traces/base/parameters.hpp"

namespace allocsim {

/// What sizes mean something for the traces at hand.
struct TraceScale {
    Bytes largest_request;
    Bytes peak_requested;
};

/// Valid values of a parameter, from its declaration alone. They may repeat.
std::vector<std::string> values_to_try(const Parameter& parameter, const TraceScale& scale);

} // namespace allocsim
