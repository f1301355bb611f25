#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/shared/report.hpp"

namespace allocsim {

// Of programs that XLA has compiled, and lays out itself.

/// For a run at the compiler's own offsets: how far they can be from the best. Empty for any other.
std::string layout_text(const PreparedTrace& prepared, const Report& report);

/// What the program's heap holds, if the request that failed or a large site at the peak is one; else nothing.
std::string contents_text(const Trace& trace, const Report& report, Paint paint);

} // namespace allocsim
