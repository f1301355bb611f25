#pragma once

#include "traces/io/input.hpp"

namespace allocsim {

enum class Format : std::uint8_t { Jsonl, Atb, Kineto, Snapshot, VizPage, RmmLog, Intervals };

/// Tells the format from the first bytes, and leaves text to be read as UTF-8; see `decode_text`.
/// Throws InputError for a file that is recognisably something else.
Format detect_format(Input& input);

} // namespace allocsim
