#include "tests/stand_ins/core/settings.hpp"

#include <charconv>
#include <cstdlib>

namespace stand_in {
namespace {

std::string_view text_of(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? "" : text;
}

std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(head.size() == text.size() ? head.size() : head.size() + 1);
    return head;
}

template <class Number>
Number parse(std::string_view text, const char* variable) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    require(error == std::errc{} && end == text.end() && !text.starts_with('-'),
            std::string(variable) + " is malformed");
    return number;
}

template <class Number>
Number number_of(const char* variable, Number fallback) {
    return text_of(variable).empty() ? fallback : parse<Number>(text_of(variable), variable);
}

} // namespace

Triggers::Triggers(const char* variable) {
    for (std::string_view rest = text_of(variable); !rest.empty();) {
        std::string_view entry = take_until(rest, ',');
        const std::string_view symbol = take_until(entry, ':');
        std::string_view nth = take_until(entry, ':');
        const bool repeats = nth.ends_with('+');
        nth.remove_suffix(repeats ? 1 : 0);
        triggers_.push_back(
            {std::string(symbol), parse<std::uint64_t>(nth, variable), repeats, parse<int>(entry, variable)});
    }
}

std::optional<int> Triggers::value_for(std::string_view symbol, std::uint64_t nth) const {
    for (const Trigger& trigger : triggers_) {
        if (trigger.symbol == symbol && (trigger.repeats ? nth >= trigger.nth : nth == trigger.nth)) {
            return trigger.value;
        }
    }
    return std::nullopt;
}

Settings::Settings()
    : memory(number_of("STAND_IN_MEMORY", Size{4} << 30U)), devices(number_of("STAND_IN_DEVICES", 1)),
      hip_version(number_of("STAND_IN_HIP_VERSION", 0)), allows_leaks(number_of("STAND_IN_ALLOW_LEAKS", 0) != 0),
      log(text_of("STAND_IN_LOG")) {
    for (std::string_view rest = text_of("STAND_IN_LACKS"); !rest.empty();) {
        const std::string_view feature = take_until(rest, ',');
        require(feature == "pools" || feature == "virtual", "STAND_IN_LACKS is malformed");
        (feature == "pools" ? has_pools : has_virtual_memory) = false;
    }
}

} // namespace stand_in
