#pragma once

#include "traces/base/parameters.hpp"
#include "traces/formats/registry.hpp"

namespace allocsim {

inline const Format& format_named(std::string_view name) { return formats()[choose_named("format", name, formats())]; }

} // namespace allocsim
