#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

struct Detection {
    const Format* format = nullptr;
    /// Otherwise the file is only some JSON or HTML, which reading it will show to be a trace or not.
    bool is_sure = false;
};

/// Tells the format from the first bytes, and leaves text to be read as UTF-8; see `decode_text`.
/// Throws InputError for a file that is recognisably something else.
Detection detect(Input& input);

} // namespace allocsim
