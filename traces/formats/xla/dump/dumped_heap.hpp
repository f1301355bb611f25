#pragma once

#include "traces/formats/xla/dump/log.hpp"

namespace allocsim::xla {

/// A live block of a start state.
struct DumpedBlock {
    /// An estimate: a dump has only its bins' sums.
    Bytes requested;
    /// It stands for lines that were cut out.
    bool is_stand_in = false;
};

/// The heap that a dump shows, with what was cut out filled in as far as its totals allow.
struct DumpedHeap {
    StartState state;
    /// In the state's order.
    std::vector<DumpedBlock> blocks;
    Bytes limit;
    /// That the dump does not list.
    Bytes missing;
    AllocatorSettings settings;
    std::vector<std::string> warnings;
};

/// Throws InputError if its chunks contradict each other.
DumpedHeap rebuild_heap(const Dump& dump);

} // namespace allocsim::xla
