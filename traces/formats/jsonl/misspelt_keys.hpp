#pragma once

#include "traces/io/json/json_value.hpp"

#include <map>
#include <span>
#include <string>
#include <vector>

namespace allocsim {

/// Finds the optional keys that are misspelt. A missing one is no error, so they would change a result in silence.
class MisspeltKeys {
public:
    /// The key that an event's or a start block's unknown member stands for; empty if there is none.
    std::string_view meaning_in_event(const JsonValue& event, const JsonValue& member);

    /// The header, with its own keys and those of its start segments corrected. It lasts as long as both objects do.
    const JsonValue& corrected(const JsonValue& header);

    void append_warnings(std::vector<std::string>& warnings) const;

    struct OptionalKey {
        std::string_view name;
        /// Whether the value is of this key's kind. If not, the member is taken for one of the writer's own.
        bool (*suits)(const JsonValue& value);
        /// What other formats call it, if this entry is for that.
        std::string_view other_name{};
    };

private:
    std::string_view meaning(const JsonValue& object, const JsonValue& member, const OptionalKey* key);
    /// Returns the member's key, once corrected.
    std::string_view correct(const JsonValue& header, const JsonValue& object, const JsonValue& member,
                             std::span<const OptionalKey> keys);

    /// By the key as written, since most events repeat the same ones.
    std::map<std::string, const OptionalKey*, std::less<>> nearest_in_events_;
    /// By the key as written.
    std::map<std::string, std::string, std::less<>> warnings_;
    /// A copy, made at the first correction.
    std::vector<JsonValue> header_;
};

} // namespace allocsim
