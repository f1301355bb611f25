#include "traces/io/json/plain_json.hpp"

#include <bit>
#include <cstring>
#include <span>

namespace allocsim {
namespace {

// Numbers are read eight bytes at a time, since a loop over digits would mispredict at each one's end.
// Strings are nearly all keys, whose lengths the processor learns.
static_assert(std::endian::native == std::endian::little);

constexpr std::ptrdiff_t kDigitsThatAlwaysFit = 19;
constexpr unsigned kWordBytes = 8;
constexpr std::array<std::uint64_t, kWordBytes + 1> kPowersOfTen{1,       10,        100,        1'000,      10'000,
                                                                 100'000, 1'000'000, 10'000'000, 100'000'000};

/// '}' is left out so that the text's last byte stops a string, with no test for the end.
constexpr auto kIsPlainInString = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = ' '; c < 0x7f; ++c) {
        table[c] = c != '"' && c != '\\' && c != '}';
    }
    return table;
}();

constexpr std::uint64_t in_each_byte(std::uint8_t byte) { return byte * std::uint64_t{0x0101010101010101}; }

std::uint64_t load_word(const char* at) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
}

/// The number of bytes before the first whose top bit is set.
unsigned bytes_before_flag(std::uint64_t flags) {
    return static_cast<unsigned>(std::countr_zero(flags & in_each_byte(0x80))) / 8;
}

/// A carry or borrow can flag a wrong byte, but only after a right one.
unsigned digit_run(std::uint64_t word) {
    return bytes_before_flag(word | (word - in_each_byte('0')) | (word + in_each_byte(0x7f - '9')));
}

/// The value of the word's first `count` digits, at least one.
std::uint64_t value_of_digits(std::uint64_t word, unsigned count) {
    word = (word << (8 * (kWordBytes - count))) & in_each_byte(0x0f);
    word = (word * 10 + (word >> 8U)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16U)) & 0x0000ffff0000ffff;
    return (word * 10'000 + (word >> 32U)) & 0xffffffff;
}

/// The text ends in '}', which stops every loop here.
class Scan {
public:
    Scan(std::string_view text, std::span<JsonValue> values)
        : at_(text.data()), last_(&text.back()), next_(values.data()), values_end_(values.data() + values.size()) {}

    bool object() {
        JsonValue& root = *next_++;
        const char* start = at_++;
        do {
            std::string_view key;
            if (!accept('"') || !string(key) || !accept(':') || !value<0>(key)) {
                return false;
            }
        } while (accept(','));
        const bool is_closed = at_++ == last_;
        finish(root, JsonValue::Type::Object, start);
        return is_closed;
    }

private:
    bool accept(char wanted) {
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
    bool string(std::string_view& content) {
        const char* start = at_;
        while (kIsPlainInString[static_cast<unsigned char>(*at_)]) {
            ++at_;
        }
        content = {start, at_};
        return *at_++ == '"';
    }

    template <int Depth>
    bool value(std::string_view key) {
        if (next_ == values_end_) {
            return false;
        }
        JsonValue& item = *next_++;
        item.key = key;
        item.content = {};
        if (accept('"')) {
            const char* start = at_ - 1;
            const bool is_plain = string(item.content);
            finish(item, JsonValue::Type::String, start);
            return is_plain;
        }
        if constexpr (Depth < 2) {
            if (*at_ == '[') {
                return array<Depth>(item);
            }
        }
        return integer(item);
    }

    template <int Depth>
    bool array(JsonValue& item) {
        const char* start = at_++;
        do {
            if (!value<Depth + 1>(item.key)) {
                return false;
            }
        } while (accept(','));
        const bool is_closed = accept(']');
        finish(item, JsonValue::Type::Array, start);
        return is_closed;
    }

    bool integer(JsonValue& item) {
        const char* start = at_;
        std::uint64_t number = 0;
        for (unsigned run = kWordBytes; run == kWordBytes; at_ += run) {
            const std::uint64_t word = load_word(at_);
            run = digit_run(word);
            number = run == 0 ? number : number * kPowersOfTen[run] + value_of_digits(word, run);
        }
        item.number = number;
        finish(item, JsonValue::Type::Number, start);
        const std::ptrdiff_t digits = at_ - start;
        return digits > 0 && digits <= kDigitsThatAlwaysFit && (*start != '0' || digits == 1);
    }

    void finish(JsonValue& item, JsonValue::Type type, const char* start) {
        item.source = {start, at_};
        item.extent = static_cast<std::uint32_t>(next_ - &item);
        item.type = type;
        item.is_plain_unsigned = type == JsonValue::Type::Number;
    }

    const char* at_;
    const char* last_;
    JsonValue* next_;
    JsonValue* values_end_;
};

} // namespace

[[gnu::flatten]] const JsonValue* PlainJsonParser::parse(std::string_view text) {
    return text.starts_with('{') && text.ends_with('}') && Scan(text, values_).object() ? values_.data() : nullptr;
}

} // namespace allocsim
