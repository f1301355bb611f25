#include "traces/base/text.hpp"

#include "traces/base/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <numeric>
#include <vector>

namespace allocsim {
namespace {

constexpr std::size_t kLongestQuote = 60;

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
    const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
    const unsigned lead = byte(0);
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    }
    const bool is_c1_control = lead == 0xc2 && byte(1) < 0xa0;
    const bool is_overlong = lead < 0xc2 || (lead == 0xe0 && byte(1) < 0xa0) || (lead == 0xf0 && byte(1) < 0x90);
    const bool is_surrogate = lead == 0xed && byte(1) >= 0xa0;
    const bool is_beyond_unicode = lead > 0xf4 || (lead == 0xf4 && byte(1) >= 0x90);
    if (is_c1_control || is_overlong || is_surrogate || is_beyond_unicode) {
        return 0;
    }
    const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
    for (std::size_t at = 1; at < length; ++at) {
        if ((byte(at) & 0xc0U) != 0x80) {
            return 0;
        }
    }
    return length;
}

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
    std::string safe;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        if (length == 0) {
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        safe += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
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

std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string_view> valid) {
    const std::optional<std::string_view> guess = nearest(name, valid);
    return fmt::format("unknown {} {}; {}valid: {}", what, in_quotes(name),
                       guess ? fmt::format("did you mean '{}'? All ", *guess) : "", fmt::join(valid, ", "));
}

} // namespace allocsim
