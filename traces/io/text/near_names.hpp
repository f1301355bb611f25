#pragma once

#include "traces/base/text.hpp"

namespace allocsim {

// The warnings for a `what`, such as a column, whose name is unknown but near one that is.

inline std::string taken_name_warning(std::string_view what, std::string_view written, std::string_view meant) {
    return "the " + std::string(what) + ' ' + in_quotes(written) + " is unknown, and was read as " + in_quotes(meant) +
           "; correct it, or rename it if it means something else";
}

inline std::string ignored_name_warning(std::string_view what, std::string_view written, std::string_view meant) {
    return "the " + std::string(what) + ' ' + in_quotes(written) + " is unknown, and was ignored; if " +
           in_quotes(meant) + " is meant, write it so";
}

} // namespace allocsim
