#include "traces/formats/jsonl/misspelt_keys.hpp"

#include "traces/formats/shared/start_state_json.hpp"
#include "traces/io/text/near_names.hpp"
#include "traces/model/category.hpp"

#include <array>

namespace allocsim {
namespace {

using OptionalKey = MisspeltKeys::OptionalKey;

/// A file may have endless keys.
constexpr std::size_t kMostRememberedKeys = 1000;
constexpr std::size_t kMostKeyWarnings = 20;

template <JsonValue::Type Wanted>
bool has_type(const JsonValue& value) {
    return value.type == Wanted;
}

constexpr auto kIsList = has_type<JsonValue::Type::Array>;
constexpr auto kIsText = has_type<JsonValue::Type::String>;
constexpr auto kIsFlag = has_type<JsonValue::Type::Boolean>;

bool is_count(const JsonValue& value) {
    return value.is_plain_unsigned || value.content.starts_with("0x") || parse_digits(value.content).has_value();
}

bool is_anything(const JsonValue& /*value*/) { return true; }

constexpr auto kOptionalEventKeys = std::to_array<OptionalKey>({
    {"align", is_count},
    {"align", is_count, "alignment"},
    {"queue", is_count},
    // A stream's handle need not be the number that the frontiers use.
    {"queue", [](const JsonValue& /*value*/) { return false; }, "stream"},
    {"after", kIsList},
    {"failed", kIsFlag},
    {"pool", is_anything},
    {"addr", is_count},
    {"stack", kIsList},
    {"tag", kIsText},
    {"category", [](const JsonValue& value) { return category_named(value.content) != Category::None; }},
});

constexpr auto kOptionalHeaderKeys = std::to_array<OptionalKey>({
    {"allocator", kIsText},
    {"capacity", is_count},
    {"baseline_bytes", is_count},
    {"device", kIsText},
    {"stack_frames", kIsList},
    {kStartStateKey, has_type<JsonValue::Type::Object>},
});

constexpr auto kOptionalSegmentKeys = std::to_array<OptionalKey>({
    {"queue", is_count},
    {"order", is_count},
    {"pool", is_anything},
    {"small", kIsFlag},
    {"mapped", kIsList},
    {"blocks", kIsList},
});

const OptionalKey* nearest_key(std::string_view written, std::span<const OptionalKey> keys) {
    const std::string word = folded(written);
    const auto found = std::ranges::find_if(keys, [&](const OptionalKey& key) {
        return is_spelled_like(word, key.other_name.empty() ? key.name : key.other_name);
    });
    return found != keys.end() ? &*found : nullptr;
}

} // namespace

std::string_view MisspeltKeys::meaning(const JsonValue& object, const JsonValue& member, const OptionalKey* key) {
    if (key == nullptr || member.type == JsonValue::Type::Null || object.find(key->name) != nullptr) {
        return {};
    }
    const bool is_taken = key->suits(member);
    if (warnings_.size() < kMostKeyWarnings && !warnings_.contains(member.key)) {
        warnings_.emplace(member.key,
                          (is_taken ? taken_name_warning : ignored_name_warning)("key", member.key, key->name));
    }
    return is_taken ? key->name : std::string_view{};
}

std::string_view MisspeltKeys::meaning_in_event(const JsonValue& event, const JsonValue& member) {
    const auto known = nearest_in_events_.find(member.key);
    if (known != nearest_in_events_.end()) {
        return meaning(event, member, known->second);
    }
    const OptionalKey* key = nearest_key(member.key, kOptionalEventKeys);
    if (nearest_in_events_.size() < kMostRememberedKeys) {
        nearest_in_events_.emplace(member.key, key);
    }
    return meaning(event, member, key);
}

std::string_view MisspeltKeys::correct(const JsonValue& header, const JsonValue& object, const JsonValue& member,
                                       std::span<const OptionalKey> keys) {
    const std::string_view meant = meaning(object, member, nearest_key(member.key, keys));
    if (meant.empty()) {
        return member.key;
    }
    if (header_.empty()) {
        header_.assign(&header, &header + header.extent);
    }
    return header_[static_cast<std::size_t>(&member - &header)].key = meant;
}

const JsonValue& MisspeltKeys::corrected(const JsonValue& header) {
    for (const JsonValue& member : header) {
        const bool is_start = correct(header, header, member, kOptionalHeaderKeys) == kStartStateKey;
        const JsonValue* segments = is_start ? member.find("segments") : nullptr;
        if (segments == nullptr) {
            continue;
        }
        for (const JsonValue& segment : *segments) {
            for (const JsonValue& part : segment) {
                correct(header, segment, part, kOptionalSegmentKeys);
            }
        }
    }
    return header_.empty() ? header : header_.front();
}

void MisspeltKeys::append_warnings(std::vector<std::string>& warnings) const {
    for (const auto& [key, warning] : warnings_) {
        warnings.push_back(warning);
    }
}

} // namespace allocsim
