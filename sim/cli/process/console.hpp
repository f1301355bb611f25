#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/shared/notice.hpp"

#include <string_view>

namespace allocsim {

/// To standard output. Throws MachineError.
void print(std::string_view text);
void print_warning(std::string_view message) noexcept;
void print_error(std::string_view message) noexcept;
/// An error, from a signal handler. It is dropped rather than wait for a reader.
void print_last_words(std::initializer_list<std::string_view> parts) noexcept;

/// Colour, if standard output is a terminal and `NO_COLOR` is not set.
Paint output_paint();

/// Prints warnings, and draws a bar for each stage that proves long.
Listener console_listener();

} // namespace allocsim
