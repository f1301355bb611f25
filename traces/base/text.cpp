#include "traces/base/text.hpp"

#include "traces/base/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <charconv>
#include <numeric>

namespace allocsim {
namespace {

constexpr std::size_t kLongestQuote = 60;

/// Edits that turn `a` into `b`; swapping two neighbours is one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> previous(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

std::optional<std::string_view> nearest(std::string_view name, std::span<const std::string_view> valid) {
    const std::string lower = to_lower(name.substr(0, kLongestQuote));
    std::optional<std::string_view> best;
    std::size_t best_distance = kLongestQuote;
    for (const std::string_view candidate : valid) {
        const bool shares_start = lower.size() >= 3 && (candidate.starts_with(lower) || lower.starts_with(candidate));
        const std::size_t most_edits = shares_start ? kLongestQuote : (candidate.size() + 2) / 3;
        if (lower.size() > candidate.size() + most_edits || candidate.size() > lower.size() + most_edits) {
            continue;
        }
        if (const std::size_t distance = edit_distance(lower, candidate);
            distance <= most_edits && distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

} // namespace

std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return lower;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        parts.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
    }
    return parts;
}

std::optional<std::uint64_t> parse_digits(std::string_view text) {
    std::uint64_t value = 0;
    const char* end = std::to_address(text.end());
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
    return error == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

std::optional<std::uint64_t> parse_scaled(std::string_view decimal, std::uint64_t scale) {
    const std::size_t point = decimal.find('.');
    const std::optional<std::uint64_t> whole = parse_digits(decimal.substr(0, point));
    if (!whole || decimal.ends_with('.')) {
        return std::nullopt;
    }
    Uint128 fraction = 0;
    for (std::size_t at = decimal.size() - 1; point != std::string_view::npos && at > point; --at) {
        if (decimal[at] < '0' || decimal[at] > '9') {
            return std::nullopt;
        }
        fraction = (fraction + Uint128{scale} * static_cast<unsigned>(decimal[at] - '0')) / 10;
    }
    const Uint128 total = Uint128{*whole} * scale + fraction;
    return total > kMaxUint64 ? std::nullopt : std::optional{static_cast<std::uint64_t>(total)};
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
        return std::string(text);
    }
    std::string safe;
    const auto* valid_end = text.begin();
    for (const auto* at = text.begin(); at != text.end();) {
        const auto* start = at;
        valid_end = at < valid_end ? valid_end : utf8::find_invalid(at, text.end());
        // A stray byte is escaped as a control character is.
        const char32_t character = at < valid_end ? utf8::unchecked::next(at) : 0;
        at = std::max(at, start + 1);
        if (character < ' ' || (character >= 0x7f && character < 0xa0)) {
            for (const char byte : std::string_view(start, at)) {
                safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
            }
        } else {
            safe += std::string_view(start, at);
        }
    }
    return safe;
}

std::string in_quotes(std::string_view text) {
    return fmt::format("'{}{}'", printable(text.substr(0, kLongestQuote)), text.size() > kLongestQuote ? "..." : "");
}

std::string json_string(std::string_view text) {
    std::string json = "\"";
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < 0x20) {
            json += fmt::format("\\u{:04x}", static_cast<unsigned char>(c));
            continue;
        }
        if (c == '"' || c == '\\') {
            json += '\\';
        }
        json += c;
    }
    return json + '"';
}

bool is_spelled_like(std::string_view word, std::string_view name) {
    const std::size_t most_edits = name.size() > 8 ? 2 : 1;
    if (word.size() > name.size() + most_edits || edit_distance(word, name) > most_edits) {
        return false;
    }
    // Another letter makes another word of a short one, as `tool` of `pool`.
    return name.size() > 4 || word.size() != name.size() || std::ranges::is_permutation(word, name);
}

std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string_view> valid) {
    const std::optional<std::string_view> guess = nearest(name, valid);
    return fmt::format("unknown {} {}; {}valid: {}", what, in_quotes(name),
                       guess ? fmt::format("did you mean '{}'? All ", *guess) : "", fmt::join(valid, ", "));
}

} // namespace allocsim
