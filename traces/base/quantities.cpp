#include "traces/base/quantities.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace allocsim {
namespace {

struct Unit {
    std::string_view name;
    std::uint64_t scale;
};

constexpr auto kBinaryUnits = std::to_array<Unit>({{"B", 1},
                                                   {"KiB", 1ULL << 10U},
                                                   {"MiB", 1ULL << 20U},
                                                   {"GiB", 1ULL << 30U},
                                                   {"TiB", 1ULL << 40U},
                                                   {"PiB", 1ULL << 50U},
                                                   {"EiB", 1ULL << 60U}});
constexpr auto kTimeUnits = std::to_array<Unit>({{"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}});
constexpr auto kCountUnits = std::to_array<Unit>({{"k", 1'000}, {"m", 1'000'000}, {"g", 1'000'000'000}});

// These take a unit in lower case, and return 0 for an unknown one.

std::uint64_t scale_among(std::span<const Unit> units, std::string_view name) {
    const auto unit = std::ranges::find(units, name, &Unit::name);
    return unit == units.end() ? 0 : unit->scale;
}

std::uint64_t size_scale(std::string_view name) {
    std::uint64_t decimal_scale = 1;
    for (const Unit& unit : kBinaryUnits) {
        const std::string binary = to_lower(unit.name);
        if (binary.starts_with(name)) {
            return unit.scale;
        }
        if (name == binary.substr(0, 1) + "b") {
            return decimal_scale;
        }
        decimal_scale *= 1000;
    }
    return 0;
}

template <class ScaleOf>
std::uint64_t parse_with_unit(std::string_view text, std::string_view what, std::string_view examples,
                              ScaleOf scale_of) {
    text = trim(text);
    const std::size_t split = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string_view number = text.substr(0, split);
    const std::string unit = to_lower(trim(text.substr(split)));
    const std::uint64_t scale = unit.empty() ? 1 : scale_of(unit);
    const auto refuse = [&](std::string_view cause) {
        return InputError(fmt::format("{} is not a {}: {}; write it like {}", in_quotes(text), what, cause, examples));
    };
    if (text.starts_with('-')) {
        throw refuse("it is negative");
    }
    if (number.empty() || number.starts_with('.') || number.ends_with('.') || std::ranges::count(number, '.') > 1) {
        throw refuse("it does not start with a number");
    }
    if (scale == 0) {
        throw refuse("its unit is unknown");
    }
    if (scale == 1 && number.find('.') != std::string_view::npos) {
        throw refuse("it is fractional");
    }
    const std::optional<std::uint64_t> value = parse_scaled(number, scale);
    if (!value) {
        throw refuse("it overflows 64 bits");
    }
    return *value;
}

std::string format_with_unit(std::uint64_t count, std::span<const Unit> units) {
    const auto larger = std::ranges::upper_bound(units, count, {}, &Unit::scale);
    if (larger - units.begin() <= 1) {
        return fmt::format("{} {}", count, units.front().name);
    }
    const Unit& unit = *(larger - 1);
    const double scaled = static_cast<double>(count) / static_cast<double>(unit.scale);
    return fmt::format("{:.{}f} {}", scaled, scaled < 10 ? 2 : 1, unit.name);
}

} // namespace

Bytes parse_size(std::string_view text) {
    return Bytes{parse_with_unit(text, "size", "4096, 512k, 24GiB or 80GB", size_scale)};
}

Nanos parse_duration(std::string_view text) {
    return Nanos{parse_with_unit(text, "duration", "500ns, 20us, 1.5ms or 2s", [](std::string_view unit) {
        if (unit == "min" || unit == "h") {
            return std::uint64_t{unit == "h" ? 3600U : 60U} * kTimeUnits.back().scale;
        }
        return scale_among(kTimeUnits, unit == "\xc2\xb5s" ? "us" : unit);
    })};
}

std::uint64_t parse_count(std::string_view text) {
    return parse_with_unit(text, "whole number", "8, 10k or 2M",
                           [](std::string_view unit) { return scale_among(kCountUnits, unit); });
}

double parse_fraction(std::string_view text) {
    const std::string digits(trim(text));
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    // strtod also takes signs, hexadecimal and words.
    const bool is_decimal = digits.find_first_of("0123456789.") == 0 &&
                            digits.find_first_not_of("0123456789.eE-") == std::string::npos && *end == '\0';
    if (!is_decimal || value > 1) {
        throw InputError(fmt::format("{} is not a fraction from 0 to 1; write it like 0.8", in_quotes(digits)));
    }
    return value;
}

std::string format_size(Bytes size) { return format_with_unit(raw(size), kBinaryUnits); }

std::string format_duration(Nanos duration) { return format_with_unit(raw(duration), kTimeUnits); }

std::string format_count(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t at = digits.size(); at > 3; at -= 3) {
        digits.insert(at - 3, 1, ',');
    }
    return digits;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string exact_size(Bytes size) {
    for (const auto& [unit, name] :
         {std::pair{1024_GiB, "TiB"}, std::pair{1_GiB, "GiB"}, std::pair{1_MiB, "MiB"}, std::pair{1_KiB, "KiB"}}) {
        if (size > 0_B && is_multiple(size, unit)) {
            return fmt::format("{}{}", raw(size) / raw(unit), name);
        }
    }
    return fmt::format("{}B", raw(size));
}

} // namespace allocsim
