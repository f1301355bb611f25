#pragma once

#include <string_view>

namespace allocsim {

// The files of web/, which embed.cmake joins and defines these with.

/// A whole document, but for `{{title}}` and `{{data}}`.
std::string_view run_page_template();
std::string_view dashboard_page_template();

} // namespace allocsim
