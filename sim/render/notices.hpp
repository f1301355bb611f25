#pragma once

#include "sim/studies/shared/prepared_trace.hpp"

#include <exception>

namespace allocsim {

/// With its hint in the words of the command line.
std::string notice_text(const Notice& notice);
std::string error_text(const std::exception& error);
/// The reader's and the studies'.
std::vector<std::string> warnings_of(const PreparedTrace& prepared);

} // namespace allocsim
