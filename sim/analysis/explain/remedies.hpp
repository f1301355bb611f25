#pragma once

#include "sim/analysis/explain/phases.hpp"
#include "sim/analysis/explain/remedy.hpp"
#include "sim/analysis/explain/savings.hpp"

namespace allocsim {

/// What the search for remedies goes by.
struct PeakScene {
    const Trace& trace;
    Origins& origins;
    /// Both are empty if the trace shows no categories.
    const Phases& phases;
    std::span<const Category> categories;
    const Grouping& sites;
    /// By site.
    std::span<const Bytes> savings;
    std::span<const LiveBlock> live;
    Bytes peak;
};

/// Those that would save a twentieth of the peak or more, the best first.
std::vector<Remedy> find_remedies(const PeakScene& scene);

} // namespace allocsim
