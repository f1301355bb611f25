#pragma once

#include "traces/io/json/json_value.hpp"

#include <deque>
#include <string>
#include <vector>

namespace allocsim {

/// Gives JSON whose keys are in lower case and trimmed, for the formats whose own keys are all so.
class FoldedJson {
public:
    /// A key stays as it is if its object has the folded one too. The values' text does not change.
    /// The result lasts as long as `root` does, and until the next call.
    const JsonValue& of(const JsonValue& root);
    const JsonValue& of(JsonValue&& root) = delete;

private:
    std::vector<JsonValue> values_;
    std::deque<std::string> keys_;
};

} // namespace allocsim
