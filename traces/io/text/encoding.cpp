#include "traces/io/text/encoding.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <bit>

// Not iconv: it loads these encodings from files that a minimal container lacks.

namespace allocsim {
namespace {

/// UTF-16 or UTF-32, by the width of `Unit`, given as UTF-8.
template <class Unit>
class WideTextSource final : public Source {
public:
    WideTextSource(Input wide, std::endian order) : wide_(std::move(wide)), order_(order) {}

    [[nodiscard]] bool is_compressed() const override { return wide_.is_compressed(); }

    std::size_t read(std::span<char> buffer) override {
        while (text_.size() < buffer.size() && (!wide_.window().empty() || wide_.extend())) {
            decode_window();
        }
        if (text_.size() < buffer.size() && ends_like_utf8_) {
            refuse();
        }
        const std::size_t count = text_.copy(buffer.data(), buffer.size());
        lines_ += static_cast<std::uint64_t>(std::ranges::count(buffer.first(count), '\n'));
        text_.erase(0, count);
        return count;
    }

private:
    void decode_window() {
        wide_.extend_to(sizeof(char32_t));
        std::vector<Unit> units(wide_.window().size() / sizeof(Unit));
        if (units.empty()) {
            refuse();
        }
        wide_.window().copy(reinterpret_cast<char*>(units.data()), units.size() * sizeof(Unit));
        for (Unit& unit : order_ == std::endian::native ? std::span<Unit>{} : units) {
            std::ranges::reverse(std::as_writable_bytes(std::span(&unit, 1)));
        }
        // The first half of a surrogate pair waits for the second.
        if (units.size() > 1 && units.back() >= 0xd800 && units.back() < 0xdc00) {
            units.pop_back();
        }
        try {
            if constexpr (sizeof(Unit) == 2) {
                utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text_));
            } else {
                utf8::utf32to8(units.begin(), units.end(), std::back_inserter(text_));
            }
        } catch (const utf8::exception&) {
            refuse();
        }
        ends_like_utf8_ = wide_.window()[units.size() * sizeof(Unit) - 1] == '\n' && units.back() != '\n';
        wide_.consume(units.size() * sizeof(Unit));
    }

    [[noreturn]] void refuse() const {
        throw SourceError(fmt::format("line {}: the file starts as UTF-{}, but is cut off here or goes on in another "
                                      "encoding; save the original again, as UTF-8",
                                      lines_ + static_cast<std::uint64_t>(std::ranges::count(text_, '\n')) + 1,
                                      8 * sizeof(Unit)));
    }

    Input wide_;
    std::endian order_;
    /// Decoded, and not yet read.
    std::string text_;
    std::uint64_t lines_ = 0;
    /// The last byte so far is a line feed, but only part of a character, as when UTF-8 was appended.
    bool ends_like_utf8_ = false;
};

template <class Unit>
void decode_after_mark(Input& input, std::string_view mark, std::endian order) {
    if (input.window().starts_with(mark)) {
        input.consume(mark.size());
        input = Input(std::make_unique<WideTextSource<Unit>>(std::move(input), order));
    }
}

} // namespace

void decode_text(Input& input) {
    using namespace std::string_view_literals;
    // The wider first, since its mark starts like the other's. UTF-8 starts with none of these, so one at most applies.
    decode_after_mark<char32_t>(input, "\xff\xfe\0\0"sv, std::endian::little);
    decode_after_mark<char32_t>(input, "\0\0\xfe\xff"sv, std::endian::big);
    decode_after_mark<char16_t>(input, "\xff\xfe", std::endian::little);
    decode_after_mark<char16_t>(input, "\xfe\xff", std::endian::big);
    input.consume(input.window().starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

} // namespace allocsim
