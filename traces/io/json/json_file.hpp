#pragma once

#include "traces/io/json/folded_json.hpp"
#include "traces/io/json/json_document.hpp"

namespace allocsim {

/// A file that is one JSON object, however it was saved: compressed, in UTF-16, with comments, with keys in capitals.
class JsonFile {
public:
    /// Throws InputError, naming the file, and the line of a syntax error.
    explicit JsonFile(const std::string& path);

    /// As messages show it.
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const JsonValue& root() const { return *root_; }

private:
    std::string name_;
    JsonDocument document_;
    FoldedJson folded_;
    const JsonValue* root_ = nullptr;
};

/// A string's content, or another value as it is written: `"4k"` and `4096` both serve as a size.
std::string_view quantity_text(const JsonValue& value);

/// Empty if the member is absent or null.
std::string optional_text(const JsonValue& object, std::string_view key);

void refuse_repeated_keys(const JsonValue& object);

} // namespace allocsim
