#include "traces/support/parameters.hpp"

#include "traces/support/errors.hpp"
#include "traces/support/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

namespace allocsim {
namespace {

constexpr std::array<std::string_view, 2> kFlagValues{"false", "true"};

std::uint64_t parse_value(const Parameter& parameter, std::string_view text) {
    if (parameter.kind == Parameter::Kind::Flag) {
        return text == "0" || text == "1" ? parse_count(text) : choose("value", to_lower(text), kFlagValues);
    }
    if (parameter.kind == Parameter::Kind::Choice) {
        return choose("value", text, parameter.choices);
    }
    const std::uint64_t value = parameter.kind == Parameter::Kind::Size ? raw(parse_size(text)) : parse_count(text);
    if (value < parameter.min) {
        throw InputError(fmt::format("{} is too small; the least is {}", value, parameter.min));
    }
    if (value > parameter.max) {
        throw InputError(fmt::format("{} is too large; the most is {}", value, parameter.max));
    }
    if (parameter.power_of_two && !std::has_single_bit(value)) {
        throw InputError(fmt::format("{} is not a power of two; try {}", value, std::bit_floor(value)));
    }
    return value;
}

std::string format_value(const Parameter& parameter, std::uint64_t value) {
    if (parameter.kind == Parameter::Kind::Flag) {
        return std::string(kFlagValues.at(value));
    }
    if (parameter.kind == Parameter::Kind::Choice) {
        return std::string(parameter.choices.at(value));
    }
    return std::to_string(value);
}

} // namespace

std::string describe_values(const Parameter& parameter) {
    if (parameter.kind == Parameter::Kind::Flag) {
        return "true|false";
    }
    if (parameter.kind == Parameter::Kind::Choice) {
        return fmt::format("{}", fmt::join(parameter.choices, "|"));
    }
    if (parameter.power_of_two) {
        return parameter.min > 1 ? fmt::format("power of two from {}", parameter.min) : "power of two";
    }
    return parameter.kind == Parameter::Kind::Size ? "size" : fmt::format("{} to {}", parameter.min, parameter.max);
}

std::size_t choose(std::string_view what, std::string_view name, std::span<const std::string_view> valid) {
    const auto found = std::ranges::find(valid, name);
    if (found == valid.end()) {
        throw InputError(unknown_name(what, name, valid));
    }
    return static_cast<std::size_t>(found - valid.begin());
}

Settings::Settings(std::string_view spec, const std::vector<Parameter>& declared)
    : name_(spec_name(spec)), declared_(&declared) {
    for (const Parameter& parameter : declared) {
        values_.push_back(parse_value(parameter, parameter.default_value));
    }
    std::vector<bool> given(declared.size());
    for (std::size_t separator = spec.find(':'); separator != std::string_view::npos; separator = spec.find(',')) {
        spec.remove_prefix(separator + 1);
        const std::string_view item = trim(spec.substr(0, spec.find(',')));
        if (item.empty()) {
            continue;
        }
        if (declared.empty()) {
            throw InputError(fmt::format("{} has no parameters; leave out {}", name_, in_quotes(item)));
        }
        const std::size_t equals = item.find('=');
        const std::size_t index = choose_named(name_ + " parameter", trim(item.substr(0, equals)), declared);
        const Parameter& parameter = declared[index];
        const std::string place = fmt::format("{} parameter {}", name_, parameter.name);
        if (equals == std::string_view::npos) {
            throw InputError(
                fmt::format("{} has no value; write it like {}={}", place, parameter.name, parameter.default_value));
        }
        if (given[index]) {
            throw InputError(place + " is given twice; keep one");
        }
        given[index] = true;
        try {
            values_[index] = parse_value(parameter, trim(item.substr(equals + 1)));
        } catch (const InputError& error) {
            throw InputError(place, error);
        }
    }
}

std::string_view Settings::choice(std::string_view name) const {
    return declared_->at(index_of(name)).choices.at(count(name));
}

std::string Settings::spelled_out() const {
    std::string spec = name_;
    for (std::size_t index = 0; index < values_.size(); ++index) {
        const Parameter& parameter = (*declared_)[index];
        spec += fmt::format("{}{}={}", index == 0 ? ':' : ',', parameter.name, format_value(parameter, values_[index]));
    }
    return spec;
}

std::size_t Settings::index_of(std::string_view name) const {
    return static_cast<std::size_t>(std::ranges::find(*declared_, name, &Parameter::name) - declared_->begin());
}

} // namespace allocsim
