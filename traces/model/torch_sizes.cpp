#include "traces/model/torch_sizes.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace allocsim::torch {
namespace {

constexpr std::size_t kLastEntry = Rounding::kEntries - 1;

std::uint64_t parse_power_of_two(std::string_view text, bool may_be_zero) {
    const std::optional<std::uint64_t> number = parse_digits(trim(text));
    if (!number || (*number == 0 ? !may_be_zero : !std::has_single_bit(*number))) {
        throw InputError(in_quotes(text) + " is not a power of two; write the setting like 4 or [256:1,512:2,>:8]");
    }
    return *number;
}

} // namespace

Bytes segment_size(Bytes size, Bytes large_segment) {
    if (size <= kLargestSmall) {
        return kSmallSegment;
    }
    return size < kLeastForOwnSegment ? large_segment : round_up(size, 2_MiB).value_or(Bytes{kMaxUint64});
}

std::optional<Reservation> Reservation::parse(std::string_view text) {
    const bool is_share = !text.ends_with('G') && !text.ends_with('g');
    text.remove_suffix(is_share ? 0 : 1);
    double amount = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
    const bool is_valid = error == std::errc{} && end == text.data() + text.size() && amount > 0;
    return is_valid ? std::optional{Reservation{amount, is_share}} : std::nullopt;
}

std::optional<Bytes> Reservation::size_on(std::optional<Bytes> device) const {
    constexpr double kMost = 0x1p63;
    const std::optional<Bytes> unit = is_share ? device : 1_GiB;
    if (!unit) {
        return std::nullopt;
    }
    return Bytes{static_cast<std::uint64_t>(std::clamp(amount * static_cast<double>(raw(*unit)), 1.0, kMost))};
}

Rounding Rounding::parse(std::string_view text) {
    Rounding rounding;
    const std::span table(rounding.divisions);
    if (!text.starts_with('[') || !text.ends_with(']')) {
        std::ranges::fill(table, parse_power_of_two(text, true));
        return rounding;
    }
    std::size_t above_last = 0;
    for (const std::string_view item : split_items(text.substr(1, text.size() - 2))) {
        const std::size_t colon = item.find(':');
        if (colon == std::string_view::npos) {
            throw InputError(in_quotes(item) + " is not SIZE:DIVISIONS; write the list like [256:1,512:2,>:8]");
        }
        const std::uint64_t divisions = parse_power_of_two(item.substr(colon + 1), true);
        if (const std::string_view key = trim(item.substr(0, colon)); key == ">") {
            std::ranges::fill(table.subspan(above_last), divisions);
        } else {
            const std::size_t entry = Rounding::entry_for(parse_power_of_two(key, false));
            std::ranges::fill(above_last == 0 ? table.first(entry + 1) : table.subspan(entry, 1), divisions);
            above_last = entry + 1;
        }
    }
    return rounding;
}

std::string Rounding::text() const {
    std::size_t first = 0;
    while (first < kLastEntry && divisions[first + 1] == divisions[0]) {
        ++first;
    }
    if (first == kLastEntry) {
        return std::to_string(divisions[0]);
    }
    std::size_t last = kLastEntry;
    while (divisions[last] == divisions[kLastEntry]) {
        --last;
    }
    std::string list;
    for (std::size_t entry = first; entry <= last; ++entry) {
        list += fmt::format("{}:{},", std::uint64_t{1} << entry, divisions[entry]);
    }
    return fmt::format("[{}>:{}]", list, divisions[kLastEntry]);
}

} // namespace allocsim::torch
