#pragma once

#include "traces/formats/xla/dump/log.hpp"
#include "traces/formats/xla/profile/space.hpp"

namespace allocsim::xla {

/// The trace of one of the profile's allocators, whose events it takes. A dump of that allocator gives it its failure,
/// if it is of the same process. The profile's steps must be in order.
LoadedTrace trace_of_allocator(Profile& profile, const std::string& allocator, std::span<const Dump> dumps);

} // namespace allocsim::xla
