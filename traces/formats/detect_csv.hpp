#pragma once

#include "traces/formats/detect.hpp"

#include <optional>

namespace allocsim {

/// The CSV format that starts at some line of `text`, below any titles or other output.
/// Throws InputError for a faulty header.
std::optional<Format> find_csv_format(std::string_view text);

/// For text in which no format was found. Throws InputError if it starts like some other table.
void refuse_unknown_table(std::string_view text);

} // namespace allocsim
