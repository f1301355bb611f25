#pragma once

#include "sim/hardware/heaps/probe.hpp"
#include "sim/render/paint.hpp"

namespace allocsim {

/// What `--costs` reads.
std::string cost_file(const Probe& probe);
/// `path` is where the cost file went; empty if nowhere.
std::string probe_text(const Probe& probe, std::string_view path, Paint paint);

} // namespace allocsim
