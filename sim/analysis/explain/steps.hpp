#pragma once

#include "sim/analysis/explain/origins.hpp"

namespace allocsim {

/// The steps of a program that repeats itself.
struct Steps {
    /// A one-off rise, as when an optimiser makes its state, spans up to two steps. So a trend takes three rises.
    static constexpr std::size_t kFewest = 4;

    /// The position of each one's first event; empty if there are too few.
    std::vector<std::size_t> starts;
    /// The marks' family, or the site whose allocs recur.
    std::string name;
    bool is_by_marks = true;
};

Steps find_steps(const Trace& trace, Origins& origins);
/// Those of another loop that begins after the last of `earlier`, as validation does after training.
Steps find_later_steps(const Trace& trace, Origins& origins, const Steps& earlier);

/// How often the marks occur whose name is most like a step's, however few they are.
std::size_t count_step_marks(const Trace& trace, const Origins& origins);

} // namespace allocsim
