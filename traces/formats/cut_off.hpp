#pragma once

#include <string_view>

namespace allocsim {

/// Whether the text is the start of a valid JSON object, with only its end missing.
bool is_cut_off_object(std::string_view text);

} // namespace allocsim
