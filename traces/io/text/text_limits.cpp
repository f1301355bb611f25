#include "traces/io/text/text_limits.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {

void refuse_length(const TextLimits& limits, std::string_view what) {
    throw InputError(fmt::format("{} is longer than {} MiB, the limit; shorten it, or see if line ends were lost", what,
                                 limits.bytes >> 20U));
}

void refuse_value_count(const TextLimits& limits) {
    throw InputError(fmt::format("it has more than {}, the limit; shorten it, or see if line ends were lost",
                                 count_of(limits.values, "value")));
}

void refuse_nesting(const TextLimits& limits) {
    throw InputError(fmt::format("it is nested more than {} deep, the limit; flatten it", limits.nesting));
}

void check_json_limits(std::string_view text, const TextLimits& limits) {
    if (text.size() > limits.bytes) {
        refuse_length(limits);
    }
    if (text.size() <= limits.nesting) {
        return;
    }
    std::size_t depth = 0;
    std::size_t values = 0;
    bool is_in_string = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (is_in_string || c == '"') {
            at += c == '\\' ? 1U : 0U;
            is_in_string = is_in_string != (c == '"');
        } else if (c == '[' || c == '{') {
            ++values;
            if (++depth > limits.nesting) {
                refuse_nesting(limits);
            }
        } else if ((c == ']' || c == '}') && depth > 0) {
            --depth;
        } else if (c == ',') {
            ++values;
        }
    }
    if (values > limits.values) {
        refuse_value_count(limits);
    }
}

} // namespace allocsim
