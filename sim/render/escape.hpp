#pragma once

#include <string>
#include <string_view>

namespace allocsim {

// Users' text, made to stay text in another format.

/// For content or a quoted attribute. What XML cannot hold becomes an escape such as `\x01`.
std::string xml_text(std::string_view text);

/// For a table's cell or the middle of a line, in GitHub's Markdown.
std::string markdown_text(std::string_view text);

/// Quoted where CSV needs it, and behind an apostrophe where a spreadsheet would run it as a formula.
std::string csv_text(std::string text);

/// Quoted where a shell needs it.
std::string shell_word(std::string_view word);

} // namespace allocsim
