#pragma once

#include <string_view>

namespace allocsim {

// Files that GPU users take for a trace, and are none. Each function looks at the first bytes, and throws InputError
// with the kind and how to get a trace instead.

/// Matches no trace.
void refuse_other_signature(std::string_view head);
bool has_other_signature(std::string_view head);
/// A trace may quote anything, so this is only for what no format has claimed.
void refuse_other_text(std::string_view head);

} // namespace allocsim
