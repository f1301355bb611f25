#pragma once

#include "sim/analysis/explain/stacks.hpp"

namespace allocsim {

/// A GPU's backward pass runs on threads of its own, so where only Python's frames were recorded, its blocks have none.
/// This is the position from which on an alloc without a stack is one of those; empty if the trace shows no such pass.
std::optional<std::size_t> find_bare_backward(const Trace& trace, Stacks& stacks);

} // namespace allocsim
