#include "sim/cli/options/option_values.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <thread>

namespace allocsim {

std::uint64_t parse_positive_count(std::string_view text) {
    const std::uint64_t count = parse_count(text);
    if (count == 0) {
        throw InputError("0 can do no work; give 1 or more");
    }
    return count;
}

Nanos parse_positive_duration(std::string_view text) {
    const bool has_unit = text.find_first_not_of("0123456789. ") != std::string_view::npos;
    std::string spelled(text);
    spelled += has_unit ? "" : "s";
    spelled += text.ends_with('m') ? "in" : "";
    const Nanos duration = parse_duration(spelled);
    if (duration == Nanos{}) {
        throw InputError(in_quotes(text) + " is no time at all; write it like 500ms or 30s");
    }
    return duration;
}

std::size_t jobs_from(const OptionText& text) {
    return parse_option("--jobs", text, parse_positive_count)
        .value_or(std::max(std::thread::hardware_concurrency(), 1U));
}

} // namespace allocsim
