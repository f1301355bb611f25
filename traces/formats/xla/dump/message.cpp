#include "traces/formats/xla/dump/message.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/xla/allocator.hpp"

#include <charconv>

namespace allocsim::xla {
namespace {

/// As terminals, web pages and JSON strings write one.
std::size_t space_length_at(std::string_view text) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
        return 1;
    }
    return text.starts_with("\xc2\xa0") || text.starts_with("\\t") ? 2 : 0;
}

std::optional<Bytes> rough_size(std::string_view word) {
    const std::size_t unit = word.find('B');
    try {
        return unit == std::string_view::npos
                   ? std::nullopt
                   : std::optional{std::min(parse_size(word.substr(0, unit + 1)), kLargestFigure)};
    } catch (const InputError&) {
        return std::nullopt;
    }
}

[[noreturn]] void refuse_figure(std::string_view figure) {
    throw InputError(in_quotes(figure) + " is beyond any device; paste the log as it was written");
}

} // namespace

LogMessage::LogMessage(std::string_view line, bool is_whole) : is_whole_(is_whole) {
    while (!line.empty()) {
        const std::size_t space = space_length_at(line);
        if (line.front() != '\0' && (space == 0 || !text_.ends_with(' '))) {
            text_ += space > 0 ? ' ' : line.front();
        }
        line.remove_prefix(std::max<std::size_t>(space, 1));
    }
}

std::string_view LogMessage::run_after(std::string_view words, std::string_view characters) const {
    const std::size_t at = text_.find(words);
    const std::string_view rest = at == std::string::npos ? "" : std::string_view(text_).substr(at + words.size());
    const std::string_view start = rest.substr(rest.starts_with(' ') ? 1 : 0);
    const std::size_t end =
        characters.empty() ? start.find_first_of(" )\"\\\x1b") : start.find_first_not_of(characters);
    return end == std::string_view::npos && !is_whole_ ? "" : start.substr(0, std::min(end, kLongestLabel));
}

std::string_view LogMessage::word_after(std::string_view words) const { return run_after(words, ""); }

std::optional<std::uint64_t> LogMessage::count_after(std::string_view words) const {
    return parse_digits(run_after(words, "0123456789"));
}

std::optional<Bytes> LogMessage::size_after(std::string_view words) const {
    const std::string_view digits = run_after(words, "0123456789");
    if (digits.empty()) {
        return std::nullopt;
    }
    const Bytes size{parse_digits(digits).value_or(kMaxUint64)};
    if (size > kLargestFigure) {
        refuse_figure(digits);
    }
    return size;
}

std::optional<Address> LogMessage::address_after(std::string_view words) const {
    std::string_view digits = word_after(words);
    digits.remove_prefix(digits.starts_with("0x") ? 2 : 0);
    std::uint64_t address = kMaxUint64;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), address, 16).ptr;
    if (digits.empty() || end != digits.data() + digits.size()) {
        return std::nullopt;
    }
    if (address > raw(kLargestFigure)) {
        refuse_figure(digits);
    }
    return Address{address};
}

std::string_view LogMessage::word_before(std::string_view words) const {
    const std::size_t at = text_.find(words);
    const std::string_view before = std::string_view(text_).substr(0, at == std::string::npos ? 0 : at);
    return before.substr(before.rfind(' ') + 1);
}

std::optional<Bytes> LogMessage::rough_size_after(std::string_view words) const {
    return rough_size(word_after(words));
}

std::optional<Bytes> LogMessage::rough_size_before(std::string_view words) const {
    return rough_size(word_before(words));
}

std::optional<std::uint64_t> LogMessage::writer() const { return parse_digits(word_before(" bfc_allocator.cc:")); }

} // namespace allocsim::xla
