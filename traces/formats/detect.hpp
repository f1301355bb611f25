#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

/// Tells the format from the first bytes, and leaves text to be read as UTF-8; see `decode_text`.
/// Throws InputError for a file that is recognisably something else.
const Format& detect_format(Input& input);

} // namespace allocsim
