#include "sim/studies/results/tolerance.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_file.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::uint64_t kPartsInAPercent = 1'000'000;

} // namespace

Tolerance Tolerance::parse(Metric metric, std::string_view text) {
    text = trim(text);
    if (text.ends_with('%')) {
        const auto parts = parse_scaled(trim(text.substr(0, text.size() - 1)), kPartsInAPercent);
        if (!parts) {
            throw InputError(in_quotes(text) + " is not a percentage; write it like 2% or 0.5%");
        }
        return {*parts, true};
    }
    // 0.05 might mean 5%, and would come to nothing.
    if (text.find_first_not_of("0123456789.") == std::string_view::npos &&
        text.find_first_not_of(".0", text.find('.')) != std::string_view::npos) {
        throw InputError(in_quotes(text) + R"( has no unit; write a share like "5%", or an amount like "4MiB")");
    }
    const Unit unit = info_of(metric).unit;
    if (unit == Unit::Count) {
        return {parse_count(text)};
    }
    return {unit == Unit::Size ? raw(parse_size(text)) : raw(parse_duration(text))};
}

std::uint64_t Tolerance::allowance(std::uint64_t baseline) const {
    return is_percent ? saturate(Uint128{baseline} * amount / 100 / kPartsInAPercent) : amount;
}

std::string Tolerance::text() const {
    if (!is_percent) {
        return std::to_string(amount);
    }
    std::string digits = fmt::format("{}.{:06}", amount / kPartsInAPercent, amount % kPartsInAPercent);
    digits.erase(digits.find_last_not_of('0') + 1);
    digits.erase(digits.find_last_not_of('.') + 1);
    return digits + '%';
}

Tolerances read_tolerances(const JsonValue& object) {
    if (object.type != JsonValue::Type::Object) {
        object.refuse(R"(is not an object; write it like {"peak_footprint": "2%"})");
    }
    refuse_repeated_keys(object);
    Tolerances tolerances;
    for (const JsonValue& member : object) {
        const Metric metric = at_place("tolerances", [&] { return metric_named(member.key); });
        tolerances[metric] = at_place(fmt::format("tolerances: {}", member.key),
                                      [&] { return Tolerance::parse(metric, quantity_text(member)); });
    }
    return tolerances;
}

} // namespace allocsim
