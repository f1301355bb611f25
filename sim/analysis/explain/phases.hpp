#pragma once

#include "sim/analysis/explain/origins.hpp"

namespace allocsim {

// A training program's blocks, passes and updates. All times are positions of events.

struct PhasedBlock {
    Bytes size;
    std::uint32_t alloc = 0;
    /// The number of events if it is never freed, or never granted.
    std::uint32_t free = 0;
    Work work = Work::Unknown;
    /// It has no stack.
    bool is_bare = false;
};

/// A backward pass, an optimizer's step, or a clearing of the gradients.
struct Phase {
    std::size_t start = 0;
    std::size_t last_alloc = 0;
    /// Where it is seen to be over; the number of events if it never is.
    std::size_t end = 0;
    /// It ended just there, and not at some time after its last alloc.
    bool has_sure_end = false;
    /// The program died in it, or the recording ends there.
    bool is_interrupted = false;
};

struct Phases {
    /// By id.
    std::vector<PhasedBlock> blocks;
    // Each in order of time.
    std::vector<Phase> passes;
    std::vector<Phase> updates;
    std::vector<Phase> clearings;
    std::size_t start_blocks = 0;
    std::size_t end = 0;
    /// The failure that the program did not get past.
    std::optional<std::size_t> death;
};

/// The one that has begun by then and is not over; null if there is none.
const Phase* phase_around(std::span<const Phase> phases, std::size_t event);

Phases find_phases(const Trace& trace, Origins& origins);

} // namespace allocsim
