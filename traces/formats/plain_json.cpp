#include "traces/formats/plain_json.hpp"

#include <span>

namespace allocsim {
namespace {

constexpr std::ptrdiff_t kDigitsThatAlwaysFit = 19;

constexpr auto kIsPlainInString = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = ' '; c < 0x7f; ++c) {
        table[c] = c != '"' && c != '\\';
    }
    return table;
}();

/// The text ends in '}', which stops every loop here but the one over a string.
class Scan {
public:
    Scan(std::string_view text, std::span<JsonValue> values)
        : at_(text.data()), last_(&text.back()), next_(values.data()), values_end_(values.data() + values.size()) {}

    [[gnu::always_inline]] bool object() {
        JsonValue& root = *next_++;
        const char* start = at_++;
        do {
            std::string_view key;
            if (!accept('"') || !string(key) || !accept(':') || !value<0>(key)) {
                return false;
            }
        } while (accept(','));
        close(root, {}, start, JsonValue::Type::Object, last_ + 1);
        return at_ == last_;
    }

private:
    [[gnu::always_inline]] bool accept(char wanted) {
        while (*at_ != wanted) {
            if (*at_ != ' ') {
                return false;
            }
            ++at_;
        }
        ++at_;
        return true;
    }

    /// After the opening quote.
    [[gnu::always_inline]] bool string(std::string_view& content) {
        const char* start = at_;
        while (at_ != last_ && kIsPlainInString[static_cast<unsigned char>(*at_)]) {
            ++at_;
        }
        content = {start, at_};
        return *at_++ == '"';
    }

    template <int Depth>
    [[gnu::always_inline]] bool value(std::string_view key) {
        if (next_ == values_end_) {
            return false;
        }
        JsonValue& item = *next_++;
        if (accept('"')) {
            const char* start = at_ - 1;
            std::string_view content;
            const bool is_plain = string(content);
            item = {.key = key, .source = {start, at_}, .content = content, .type = JsonValue::Type::String};
            return is_plain;
        }
        if constexpr (Depth < 2) {
            if (*at_ == '[') {
                const char* start = at_++;
                do {
                    if (!value<Depth + 1>(key)) {
                        return false;
                    }
                } while (accept(','));
                const bool is_closed = accept(']');
                close(item, key, start, JsonValue::Type::Array, at_);
                return is_closed;
            }
        }
        return integer(item, key);
    }

    [[gnu::always_inline]] bool integer(JsonValue& item, std::string_view key) {
        const char* start = at_;
        std::uint64_t number = 0;
        for (; *at_ >= '0' && *at_ <= '9'; ++at_) {
            number = number * 10 + static_cast<unsigned>(*at_ - '0');
        }
        item = {.key = key,
                .source = {start, at_},
                .number = number,
                .type = JsonValue::Type::Number,
                .is_plain_unsigned = true};
        const std::ptrdiff_t digits = at_ - start;
        return digits == 1 || (digits > 1 && digits <= kDigitsThatAlwaysFit && *start != '0');
    }

    void close(JsonValue& container, std::string_view key, const char* start, JsonValue::Type type, const char* end) {
        container = {
            .key = key, .source = {start, end}, .extent = static_cast<std::uint32_t>(next_ - &container), .type = type};
    }

    const char* at_;
    const char* last_;
    JsonValue* next_;
    JsonValue* values_end_;
};

} // namespace

const JsonValue* PlainJsonParser::parse(std::string_view text) {
    return text.starts_with('{') && text.ends_with('}') && Scan(text, values_).object() ? values_.data() : nullptr;
}

} // namespace allocsim
