#include "traces/formats/json_scanner.hpp"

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

private:
    std::string_view text_;
    std::size_t position_;
};

bool may_follow_value(char c) { return c == ',' || c == '}' || c == ']' || c == '\0'; }

bool ends_string(Lookahead after_quote, bool is_member_value) {
    const char next = after_quote.next();
    if (!is_member_value) {
        return next == ':' || may_follow_value(next);
    }
    if (next == ',') {
        const char key = after_quote.next();
        return key == '"' || key == '}' || key == '\0';
    }
    return next == '}' ? may_follow_value(after_quote.next()) : next == '\0';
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

enum class Quotes : bool { Strict, Tolerant };

/// The position of the quote that closes the string that opens at `start`.
std::size_t closing_quote(std::string_view text, std::size_t start, bool is_member_value, Quotes quotes) {
    for (std::size_t at = start + 1; at < text.size(); ++at) {
        if (text[at] == '\\') {
            ++at;
            if (quotes == Quotes::Tolerant && text.substr(at).starts_with('"') &&
                ends_string_despite_backslash(text, at)) {
                return at;
            }
        } else if (text[at] == '"' && (quotes == Quotes::Strict || ends_string({text, at + 1}, is_member_value))) {
            return at;
        }
    }
    return kUnfinished;
}

std::size_t closing_bracket(std::string_view text, Quotes quotes) {
    std::size_t depth = 0;
    bool after_colon = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') {
            at = closing_quote(text, at, after_colon, quotes);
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

bool is_cut_off_object(std::string_view text) {
    return text.starts_with('{') && closing_bracket(text, Quotes::Strict) == kUnfinished;
}

std::optional<std::size_t> json_value_length(std::string_view text) {
    const bool is_string = text.starts_with('"');
    if (is_string || text.starts_with('{') || text.starts_with('[')) {
        const std::size_t last =
            is_string ? closing_quote(text, 0, false, Quotes::Tolerant) : closing_bracket(text, Quotes::Tolerant);
        return last == kUnfinished ? std::nullopt : std::optional{last + 1};
    }
    const std::size_t end = text.find_first_of(",:]} \t\r\n");
    return end == kUnfinished ? std::nullopt : std::optional{end};
}

} // namespace allocsim
