#include "traces/base/parameters.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

namespace allocsim {
namespace {

constexpr std::array<std::string_view, 2> kFlagValues{"false", "true"};

std::uint64_t parse_number(const Parameter& parameter, std::string_view text) {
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

std::string describe_set_values(const Parameter& parameter) {
    if (!parameter.choices.empty()) {
        return fmt::format("{}", fmt::join(parameter.choices, parameter.kind == Parameter::Kind::Text ? " or " : "|"));
    }
    if (parameter.kind == Parameter::Kind::Flag) {
        return "true|false";
    }
    if (parameter.kind == Parameter::Kind::Fraction || parameter.kind == Parameter::Kind::Text) {
        return parameter.kind == Parameter::Kind::Text ? "text" : "0 to 1";
    }
    if (parameter.power_of_two) {
        return parameter.min > 1 ? fmt::format("power of two from {}", parameter.min) : "power of two";
    }
    return parameter.kind == Parameter::Kind::Size ? "size" : fmt::format("{} to {}", parameter.min, parameter.max);
}

} // namespace

std::string describe_values(const Parameter& parameter) {
    return describe_set_values(parameter) + (parameter.unset.empty() ? "" : fmt::format(", or {}", parameter.unset));
}

std::vector<std::string_view> split_items(std::string_view list) {
    std::vector<std::string_view> items;
    bool is_in_brackets = false;
    for (std::size_t start = 0, at = 0; at <= list.size(); ++at) {
        if (at == list.size() || (list[at] == ',' && !is_in_brackets)) {
            items.push_back(trim(list.substr(start, at - start)));
            start = at + 1;
        } else if (list[at] == '[' || list[at] == ']') {
            is_in_brackets = list[at] == '[';
        }
    }
    std::erase(items, "");
    return items;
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
    for (const std::string_view item : spec_items(spec)) {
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
        at_place(place, [&] { values_[index] = parse_value(parameter, trim(item.substr(equals + 1))); });
    }
}

Settings::Value Settings::parse_value(const Parameter& parameter, std::string_view text) {
    if (!parameter.unset.empty() && to_lower(text) == parameter.unset) {
        return {.spelling = std::string(parameter.unset), .is_set = false};
    }
    switch (parameter.kind) {
    case Parameter::Kind::Flag: {
        const std::size_t flag =
            text == "0" || text == "1" ? parse_count(text) : choose("value", to_lower(text), kFlagValues);
        return {std::string(parameter.choices.empty() ? kFlagValues.at(flag) : parameter.choices.at(flag)), flag};
    }
    case Parameter::Kind::Choice:
        return {std::string(text), choose("value", text, parameter.choices)};
    case Parameter::Kind::Fraction: {
        const double fraction = parse_fraction(text);
        return {.spelling = fmt::format("{}", fraction), .fraction = fraction};
    }
    case Parameter::Kind::Text:
        return {parameter.respell(text)};
    case Parameter::Kind::Size:
    case Parameter::Kind::Count:
        break;
    }
    const std::uint64_t number = parse_number(parameter, text);
    return {std::to_string(number), number};
}

std::string Settings::spelled_out() const {
    std::string spec = name_;
    for (std::size_t index = 0; index < values_.size(); ++index) {
        if (const Parameter& parameter = (*declared_)[index];
            !parameter.is_rare || values_[index].spelling != parameter.default_value) {
            spec += fmt::format("{}{}={}", index == 0 ? ':' : ',', parameter.name, values_[index].spelling);
        }
    }
    return spec;
}

bool Settings::has(std::string_view name) const { return std::ranges::count(*declared_, name, &Parameter::name) > 0; }

const Settings::Value& Settings::value(std::string_view name) const {
    const auto parameter = std::ranges::find(*declared_, name, &Parameter::name);
    return values_.at(static_cast<std::size_t>(parameter - declared_->begin()));
}

} // namespace allocsim
