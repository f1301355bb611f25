#include "traces/io/json/json_scanner.hpp"

#include <cstdint>

namespace allocsim {
namespace {

constexpr std::size_t kUnfinished = std::string_view::npos;

/// Looks at the characters that are not white space. Past the end it gives '\0'.
class Lookahead {
public:
    Lookahead(std::string_view text, std::size_t position) : text_(text), position_(position) {}

    char next() {
        while (position_ < text_.size()) {
            const char c = text_[position_++];
            if (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
                return c;
            }
        }
        return '\0';
    }

    /// After an opening quote: whether the string is followed by a colon, or by the end.
    bool is_key() {
        while (position_ < text_.size() && text_[position_] != '"') {
            position_ += text_[position_] == '\\' ? 2U : 1U;
        }
        ++position_;
        const char after = next();
        return after == ':' || after == '\0';
    }

private:
    std::string_view text_;
    std::size_t position_;
};

bool may_follow_value(char c) { return c == ',' || c == '}' || c == ']' || c == '\0'; }

/// Where a string stands, which limits what may follow it.
enum class Role : std::uint8_t { OutermostValue, InnerValue, Other };

Role role_at(bool is_after_colon, std::size_t depth) {
    if (!is_after_colon) {
        return Role::Other;
    }
    return depth == 1 ? Role::OutermostValue : Role::InnerValue;
}

bool ends_string(Lookahead after_quote, Role role) {
    const char next = after_quote.next();
    if (role == Role::Other) {
        return next == ':' || may_follow_value(next);
    }
    const char second = after_quote.next();
    if (next == ',') {
        return second == '"' ? after_quote.is_key() : second == '}' || second == '\0';
    }
    if (next == '}' && second == ',' && role == Role::OutermostValue) {
        const char sibling = after_quote.next();
        return sibling == '{' || sibling == '"' || may_follow_value(sibling);
    }
    return next == '}' ? may_follow_value(second) : next == '\0';
}

/// Whether a quote after a backslash ends the string after all, as in "C:\dir\": what follows, a line break or
/// the next key, could not be inside a valid string.
bool ends_string_despite_backslash(std::string_view text, std::size_t quote) {
    Lookahead after_quote(text, quote + 1);
    if (after_quote.next() == ',' && after_quote.next() == '"') {
        const char next = after_quote.next();
        return next != ':' && !may_follow_value(next);
    }
    return text.substr(quote + 1, 1).find_first_of("\r\n") == 0;
}

/// The position of the quote that closes the string that opens at `start`.
std::size_t closing_quote(std::string_view text, std::size_t start, Role role) {
    for (std::size_t at = start + 1; at < text.size(); ++at) {
        if (text[at] == '\\') {
            ++at;
            if (text.substr(at).starts_with('"') && ends_string_despite_backslash(text, at)) {
                return at;
            }
        } else if (text[at] == '"' && ends_string({text, at + 1}, role)) {
            return at;
        }
    }
    return kUnfinished;
}

std::size_t closing_bracket(std::string_view text) {
    std::size_t depth = 0;
    bool after_colon = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') {
            at = closing_quote(text, at, role_at(after_colon, depth));
            if (at == kUnfinished) {
                break;
            }
        } else if (c == '{' || c == '[') {
            ++depth;
        } else if ((c == '}' || c == ']') && --depth == 0) {
            return at;
        }
        after_colon = c == ':' || (after_colon && static_cast<unsigned char>(c) <= ' ');
    }
    return kUnfinished;
}

} // namespace

std::optional<std::size_t> json_value_length(std::string_view text) {
    const bool is_string = text.starts_with('"');
    if (is_string || text.starts_with('{') || text.starts_with('[')) {
        const std::size_t last = is_string ? closing_quote(text, 0, Role::Other) : closing_bracket(text);
        return last == kUnfinished ? std::nullopt : std::optional{last + 1};
    }
    const std::size_t end = text.find_first_of(",:]} \t\r\n");
    return end == kUnfinished ? std::nullopt : std::optional{end};
}

} // namespace allocsim
