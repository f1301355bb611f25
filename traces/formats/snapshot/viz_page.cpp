#include "traces/formats/snapshot/snapshot.hpp"

#include <fmt/format.h>

namespace allocsim::snapshot {
namespace {

constexpr std::string_view kBase64Key = R"("base64")";

/// Consumes the input up to the end of `text`; returns false if it is not there.
bool skip_past(Input& input, std::string_view text) {
    for (bool more = true; more; more = input.extend()) {
        if (const std::size_t found = input.window().find(text); found != std::string_view::npos) {
            input.consume(found + text.size());
            return true;
        }
        input.consume(input.window().size() - std::min(input.window().size(), text.size()));
    }
    return false;
}

/// The bytes of the base64 string that the page has reached.
class Base64Source final : public Source {
public:
    explicit Base64Source(Input& page) : page_(page) {}

    std::size_t read(std::span<char> buffer) override {
        std::size_t count = 0;
        while (count < buffer.size() && !has_ended_) {
            has_ended_ = page_.window().empty() && !page_.extend();
            count += decode(buffer.subspan(count));
        }
        return count;
    }

private:
    static constexpr std::uint8_t kNoDigit = 0xff;
    static constexpr auto kDigits = [] {
        constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        std::array<std::uint8_t, 256> digits{};
        digits.fill(kNoDigit);
        for (std::size_t digit = 0; digit < kAlphabet.size(); ++digit) {
            digits.at(static_cast<unsigned char>(kAlphabet[digit])) = static_cast<std::uint8_t>(digit);
        }
        return digits;
    }();

    std::size_t decode(std::span<char> buffer) {
        const std::string_view text = page_.window();
        std::size_t count = 0;
        std::size_t at = 0;
        for (; at < text.size() && count < buffer.size() && !has_ended_; ++at) {
            const std::uint8_t digit = kDigits[static_cast<unsigned char>(text[at])];
            if (digit == kNoDigit) [[unlikely]] {
                take_other(text[at], at);
                continue;
            }
            bits_ = (bits_ << 6U) | digit;
            bit_count_ += 6;
            if (bit_count_ >= 8) {
                bit_count_ -= 8;
                buffer[count++] = static_cast<char>(bits_ >> bit_count_);
            }
        }
        page_.consume(at);
        return count;
    }

    void take_other(char c, std::size_t at) {
        has_ended_ = c == '"';
        // JSON may escape a slash, and an editor may wrap the line.
        if (std::string_view("\"=\\ \r\n").find(c) == std::string_view::npos) {
            throw SourceError(
                fmt::format("byte {}: the page's snapshot is not base64; save the page again", page_.position() + at));
        }
    }

    Input& page_;
    unsigned bits_ = 0;
    unsigned bit_count_ = 0;
    bool has_ended_ = false;
};

} // namespace

void read_viz_page(Input& input, SnapshotReader& reader) {
    if (!skip_past(input, "local_files") || !skip_past(input, kBase64Key) || !skip_past(input, "\"")) {
        throw InputError("this page holds no PyTorch memory snapshot: a memory_viz page has one as the \"base64\" "
                         "string of its local_files");
    }
    do {
        Input pickle(std::make_unique<Base64Source>(input));
        at_position([] { return "the snapshot in this page"; }, [&] { reader.read_pickles(pickle, true); });
    } while (skip_past(input, kBase64Key) && skip_past(input, "\""));
}

} // namespace allocsim::snapshot
