#pragma once

#include "sim/render/json/json_parts.hpp"

namespace allocsim {

/// Cuts the paths in all its strings, since pages are attached to public reports; see `ShortPaths`.
void shorten_paths(Json& data);

/// Fills a template in. Whatever the title and the data hold stays text.
std::string fill_page(std::string_view page_template, std::string_view title, const Json& data);

/// The JSON, deflated and in base 64, for what is too long to go into a page as it is.
std::string packed(const Json& json);

} // namespace allocsim
