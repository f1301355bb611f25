#include "traces/io/text/encoding.hpp"

#include <fmt/format.h>

#include <array>

// iconv is no help here: it loads these encodings from files that the self-contained archive cannot count on.

namespace allocsim {
namespace {

constexpr char32_t kMark = 0xfeff;
constexpr char32_t kFirstHighSurrogate = 0xd800;
constexpr char32_t kFirstLowSurrogate = 0xdc00;
constexpr char32_t kPastSurrogates = 0xe000;
constexpr char32_t kFirstPaired = 0x10000;
constexpr char32_t kLastCharacter = 0x10ffff;

struct CodeUnits {
    std::size_t width;
    bool is_big_endian;

    [[nodiscard]] char32_t at(std::string_view bytes, std::size_t index) const {
        char32_t unit = 0;
        for (std::size_t byte = 0; byte < width; ++byte) {
            unit = (unit << 8U) |
                   static_cast<unsigned char>(bytes[index * width + (is_big_endian ? byte : width - 1 - byte)]);
        }
        return unit;
    }

    [[nodiscard]] bool is_marked(std::string_view bytes) const {
        return bytes.size() >= width && at(bytes, 0) == kMark;
    }

    /// Every format starts with some plain ASCII.
    [[nodiscard]] bool is_evident(std::string_view bytes) const {
        constexpr std::size_t kTellingUnits = 8;
        bool is_plain = bytes.size() >= kTellingUnits * width;
        for (std::size_t index = 0; is_plain && index < kTellingUnits; ++index) {
            const char32_t unit = at(bytes, index);
            is_plain = (unit >= ' ' && unit < 0x7f) || unit == '\t' || unit == '\r' || unit == '\n';
        }
        return is_plain;
    }
};

/// The wider first, since the mark of UTF-32 starts like that of UTF-16.
constexpr auto kWideEncodings = std::to_array<CodeUnits>({{4, false}, {4, true}, {2, false}, {2, true}});

void append_utf8(std::string& text, char32_t character) {
    if (character < 0x80) {
        text += static_cast<char>(character);
        return;
    }
    unsigned trailing = 1U + (character >= 0x800 ? 1U : 0U) + (character >= kFirstPaired ? 1U : 0U);
    text += static_cast<char>((0xff80U >> trailing) | (character >> (6 * trailing)));
    while (trailing-- > 0) {
        text += static_cast<char>(0x80U | ((character >> (6 * trailing)) & 0x3fU));
    }
}

class WideTextSource final : public Source {
public:
    WideTextSource(Input wide, CodeUnits units) : wide_(std::move(wide)), units_(units) {}

    [[nodiscard]] bool is_compressed() const override { return wide_.is_compressed(); }
    [[nodiscard]] bool is_cut_off() const override { return is_cut_off_; }

    std::size_t read(std::span<char> buffer) override {
        std::size_t count = 0;
        while (count < buffer.size() && (!unread_.empty() || decode_more())) {
            const std::size_t copied = unread_.copy(buffer.data() + count, buffer.size() - count);
            unread_.remove_prefix(copied);
            count += copied;
        }
        return count;
    }

private:
    bool decode_more() {
        text_.clear();
        decode_window();
        while (text_.empty() && wide_.extend()) {
            decode_window();
        }
        if (text_.empty() && line_is_narrow_ && wide_.position() > line_start_ &&
            (wide_.window().empty() ? last_byte_ : wide_.window().back()) == '\n') {
            refuse_narrow_line();
        }
        if (text_.empty() && !wide_.window().empty()) {
            // Tools that know only bytes add a line end of one byte. Anything else is the start of a character.
            is_cut_off_ = wide_.window() != "\n" && wide_.window() != "\r";
            text_ = is_cut_off_ ? "" : wide_.window();
            wide_.consume(wide_.window().size());
        }
        unread_ = text_;
        return !unread_.empty();
    }

    /// Leaves a character that is not whole.
    void decode_window() {
        const std::string_view bytes = wide_.window();
        const std::size_t count = bytes.size() / units_.width;
        std::size_t index = 0;
        for (; index < count; ++index) {
            char32_t character = units_.at(bytes, index);
            if (units_.width == 2 && character >= kFirstHighSurrogate && character < kFirstLowSurrogate) {
                if (index + 1 == count) {
                    break;
                }
                if (const char32_t low = units_.at(bytes, index + 1);
                    low >= kFirstLowSurrogate && low < kPastSurrogates) {
                    character = kFirstPaired + ((character - kFirstHighSurrogate) << 10U) + (low - kFirstLowSurrogate);
                    ++index;
                }
            }
            if ((character >= kFirstHighSurrogate && character < kPastSurrogates) || character > kLastCharacter) {
                throw SourceError(fmt::format("byte {}: the file starts as UTF-{}, but this is no character of it; "
                                              "save the original again, as UTF-8",
                                              wide_.position() + index * units_.width, 8 * units_.width));
            }
            append_utf8(text_, character);
            follow_line(character, wide_.position() + (index + 1) * units_.width);
        }
        last_byte_ = index > 0 ? bytes[index * units_.width - 1] : last_byte_;
        wide_.consume(index * units_.width);
    }

    /// UTF-8 that was appended decodes as one last line without any ASCII, which no format has.
    void follow_line(char32_t character, std::uint64_t end) {
        constexpr std::uint64_t kLongestTitle = 4096;
        line_is_narrow_ = character == '\n' || (line_is_narrow_ && character >= 0x80);
        if (character == '\n') {
            line_start_ = end;
        } else if (line_is_narrow_ && end - line_start_ > kLongestTitle) {
            refuse_narrow_line();
        }
    }

    [[noreturn]] void refuse_narrow_line() const {
        throw SourceError(fmt::format("byte {}: the file starts as UTF-{} and goes on as UTF-8, as when two programs "
                                      "write to it; write all of it as UTF-8",
                                      line_start_, 8 * units_.width));
    }

    Input wide_;
    CodeUnits units_;
    std::string text_;
    std::string_view unread_;
    bool is_cut_off_ = false;
    std::uint64_t line_start_ = 0;
    bool line_is_narrow_ = false;
    char last_byte_ = 0;
};

} // namespace

Encoding decode_text(Input& input) {
    if (input.window().starts_with(kByteOrderMark)) {
        input.consume(kByteOrderMark.size());
        return Encoding::MarkedUtf8;
    }
    for (const CodeUnits units : kWideEncodings) {
        const bool is_marked = units.is_marked(input.window());
        if (is_marked || units.is_evident(input.window())) {
            input.consume(is_marked ? units.width : 0);
            input = Input(std::make_unique<WideTextSource>(std::move(input), units));
            return Encoding::Wide;
        }
    }
    return Encoding::Unmarked;
}

} // namespace allocsim
