#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A block's bytes are taken from event `lower`, its alloc, up to but not including event `upper`.
struct Lifetime {
    std::size_t lower = 0;
    std::size_t upper = 0;
};

/// One for each alloc. A block lives until it is freed and its frontier has been signalled, else to the end of the
/// trace. A failed alloc lives for its own event, as it does in a replay that serves it.
std::vector<Lifetime> lifetimes_of(const Trace& trace);

} // namespace allocsim
