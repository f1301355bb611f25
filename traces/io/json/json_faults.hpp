#pragma once

#include <optional>
#include <string_view>

namespace allocsim {

// What is wrong with a text that `JsonDocument` has refused.

/// Whether the text is the start of a valid JSON object, with only its end missing.
bool is_cut_off_object(std::string_view text);

struct JsonFault {
    /// Counted from 1.
    std::size_t line = 0;
    std::size_t column = 0;
    /// The cause and the remedy, if it is one of the mistakes that people and their editors make.
    std::string_view usual_cause{};
};

/// Empty if the text does not start like an object, or is too long to search.
std::optional<JsonFault> find_json_fault(std::string_view text);

} // namespace allocsim
