#pragma once

#include "traces/io/json/folded_json.hpp"
#include "traces/io/json/json_document.hpp"

namespace allocsim {

/// A file that is one JSON object, however it was saved: compressed, in UTF-16, with comments, with keys in capitals.
class WholeJson {
public:
    /// Throws InputError, naming the line of a syntax error but not the file.
    explicit WholeJson(const std::string& path);

    [[nodiscard]] const JsonValue& root() const { return *root_; }

private:
    JsonDocument document_;
    FoldedJson folded_;
    const JsonValue* root_ = nullptr;
};

} // namespace allocsim
