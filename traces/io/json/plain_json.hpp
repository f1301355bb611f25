#pragma once

#include "traces/io/json/json_value.hpp"

#include <array>

namespace allocsim {

/// A shortcut for what nearly every trace line is: a short object of unescaped ASCII strings, unsigned integers
/// and arrays of these. It stays because it takes about half the time of simdjson's `iterate_many`: the benchmark
/// `parse/shortcut` holds it to that.
///
/// It gives no verdict on other text, valid or not: it declines, and the full parser decides.
class PlainJsonParser {
public:
    /// Null if it declines. Eight readable bytes must follow `text`. The result lasts as long as the text does,
    /// and until the next call.
    const JsonValue* parse(std::string_view text);

private:
    std::array<JsonValue, 64> values_;
};

} // namespace allocsim
