#pragma once

#include <string>

namespace allocsim {

/// A sanitizer's runtime that is loaded late ends the process, with the status of a finding. So this looks at the
/// library first, and throws InputError with the remedy if it needs a runtime that the process lacks.
void require_sanitizer_runtimes(const std::string& path);

} // namespace allocsim
