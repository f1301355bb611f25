#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// How many steps of its program a recording shows.
struct StepCount {
    /// 0 if they cannot be told.
    std::size_t steps = 0;
    /// It ends before a steady state: a later step would need more, as when an optimizer has made its state.
    bool is_too_short = false;
    /// It has no steady state, since live memory rises with the steps.
    bool grows = false;
};

/// `is_of_framework` says that the program is one that trains or runs a model, and so repeats itself.
StepCount count_steps(const Trace& trace, Bytes peak, bool is_of_framework);

} // namespace allocsim
