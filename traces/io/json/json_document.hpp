#pragma once

#include "traces/base/errors.hpp"
#include "traces/base/limits.hpp"
#include "traces/io/json/plain_json.hpp"

#include <memory>
#include <string>

namespace allocsim {

class JsonSyntaxError : public InputError {
public:
    using InputError::InputError;
};

/// Parses and validates JSON objects, one at a time.
class JsonDocument {
public:
    explicit JsonDocument(const TextLimits& limits = kHeaderLimits);
    ~JsonDocument();

    /// `Input::kPadding` readable bytes must follow `text`. The result lasts as long as the text does,
    /// and until the next call. Throws JsonSyntaxError, or another InputError past the limits.
    const JsonValue& parse_padded(std::string_view text);
    /// The same, for a text that has no padding: it is copied.
    const JsonValue& parse(std::string_view text);

private:
    class Parser;

    std::size_t longest_;
    PlainJsonParser shortcut_;
    std::unique_ptr<Parser> parser_;
    std::string copy_;
};

/// The value's JSON, without white space.
std::string minified(const JsonValue& value);

bool is_valid_utf8(std::string_view text);

} // namespace allocsim
