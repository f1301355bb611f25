#pragma once

#include "traces/io/json/whole_json.hpp"

namespace allocsim {

/// A file that holds one JSON object, with its name.
class JsonFile {
public:
    /// Throws InputError, naming the file, and the line of a syntax error.
    explicit JsonFile(const std::string& path);

    /// As messages show it.
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const JsonValue& root() const { return json_.root(); }

private:
    std::string name_;
    WholeJson json_;
};

/// A string's content, or another value as it is written: `"4k"` and `4096` both serve as a size.
std::string_view quantity_text(const JsonValue& value);

/// Empty if the member is absent or null.
std::string optional_text(const JsonValue& object, std::string_view key);

void refuse_repeated_keys(const JsonValue& object);

} // namespace allocsim
