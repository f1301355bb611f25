#include "sim/render/escape.hpp"

#include "traces/base/text.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

bool is_one_of(char c, std::string_view characters) { return characters.find(c) != std::string_view::npos; }

bool is_alphanumeric(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string xml_line(std::string_view line) {
    std::string escaped;
    for (const char c : printable(line)) {
        escaped += is_one_of(c, "<>&\"") ? fmt::format("&#{};", int{c}) : std::string(1, c);
        // U+FFFE and U+FFFF are valid UTF-8, but not valid XML.
        if (escaped.ends_with("\xef\xbf\xbe") || escaped.ends_with("\xef\xbf\xbf")) {
            escaped.replace(escaped.size() - 3, 3, c == '\xbe' ? "\\ufffe" : "\\uffff");
        }
    }
    return escaped;
}

/// Whether the character between these two texts could be markup. Those of ordinary names are left readable.
bool is_markdown(std::string_view before, char c, std::string_view after) {
    if (c == '_') {
        return before.empty() || after.empty() || !is_alphanumeric(before.back()) || !is_alphanumeric(after.front());
    }
    const bool starts_link = (c == ':' && after.starts_with('/')) || (c == '.' && before.ends_with("www"));
    return starts_link || is_one_of(c, "\\`*[]~#!$@");
}

} // namespace

std::string xml_text(std::string_view text) {
    std::string escaped;
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        escaped += xml_line(text.substr(0, end)) + '\n';
        text.remove_prefix(end + 1);
    }
    return escaped + xml_line(text);
}

std::string markdown_text(std::string_view text) {
    const std::string owned = printable(text);
    const std::string_view safe = owned;
    std::string escaped;
    for (std::size_t at = 0; at < safe.size(); ++at) {
        const char c = safe[at];
        if (is_one_of(c, "<>&|")) {
            escaped += fmt::format("&#{};", int{c});
        } else {
            escaped.append(is_markdown(safe.substr(0, at), c, safe.substr(at + 1)) ? 1 : 0, '\\').push_back(c);
        }
    }
    return escaped;
}

std::string csv_text(std::string text) {
    if (text.find_first_of("=+-@\t\r") == 0) {
        text.insert(text.begin(), '\'');
    }
    if (text.find_first_of(",\"\r\n") == std::string::npos) {
        return text;
    }
    std::string field = "\"";
    for (const char c : text) {
        field.append(c == '"' ? 2 : 1, c);
    }
    return field + '"';
}

std::string shell_word(std::string_view word) {
    constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
    if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char c : printable(word)) {
        quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    }
    return quoted + '\'';
}

} // namespace allocsim
