#include "sim/studies/tune/values.hpp"
#include "traces/base/quantities.hpp"

#include <algorithm>
#include <bit>

namespace allocsim {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// Slabs that just hold the largest request, and pools that just hold the peak. Round, so that alignments divide them.
void add_sizes(Numbers& sizes, const TraceScale& scale) {
    const std::uint64_t peak = std::min(raw(scale.peak_requested), std::uint64_t{1} << 60U);
    const std::uint64_t largest =
        std::clamp<std::uint64_t>(raw(scale.largest_request), 1, std::max<std::uint64_t>(peak, 1));
    for (std::uint64_t size = std::bit_ceil(largest), count = 0; size < 2 * peak && count < 6; size *= 2, ++count) {
        sizes.push_back(size);
    }
    const Bytes grain{std::max<std::uint64_t>(std::bit_floor(peak / 64), 256)};
    for (const std::uint64_t sixteenths : {17U, 18U, 20U, 24U, 32U}) {
        const Bytes size{saturate(Uint128{peak} * sixteenths / 16)};
        sizes.push_back(raw(size + padding_for(size, grain)));
    }
}

Numbers numbers_to_try(const Parameter& parameter, const TraceScale& scale) {
    const std::vector<Parameter> declared{parameter};
    const std::uint64_t usual = Settings("", declared).count(parameter.name);
    const bool is_size = parameter.kind == Parameter::Kind::Size;
    Numbers numbers;
    for (const unsigned shift : {1U, 2U, 4U, 6U, 8U}) {
        numbers.insert(numbers.end(), {usual >> shift, saturate(Uint128{usual} << shift)});
    }
    if (is_size) {
        add_sizes(numbers, scale);
    } else {
        numbers.insert(numbers.end(), {1, 2, 3, 4, 8, 16, 64});
    }
    numbers.push_back(parameter.min);
    if (parameter.max < kMaxUint64) {
        numbers.push_back(parameter.max);
    }
    std::erase_if(numbers, [&](std::uint64_t number) {
        return number < parameter.min || number > parameter.max ||
               (parameter.power_of_two && !std::has_single_bit(number));
    });
    // Of equals the first wins, so the one nearest to the default.
    std::ranges::stable_sort(numbers, {},
                             [&](std::uint64_t number) { return std::max(number, usual) - std::min(number, usual); });
    return numbers;
}

} // namespace

std::vector<std::string> values_to_try(const Parameter& parameter, const TraceScale& scale) {
    using Kind = Parameter::Kind;
    if (parameter.kind == Kind::Choice) {
        return {parameter.choices.begin(), parameter.choices.end()};
    }
    if (parameter.kind == Kind::Text || !parameter.samples.empty()) {
        return {parameter.samples.begin(), parameter.samples.end()};
    }
    if (parameter.kind == Kind::Flag) {
        return {"false", "true"};
    }
    if (parameter.kind == Kind::Fraction) {
        return {"0.5", "0.25", "0.75", "0.1", "0.9", "0.01", "0.001", "0.0001"};
    }
    std::vector<std::string> values;
    for (const std::uint64_t number : numbers_to_try(parameter, scale)) {
        values.push_back(parameter.kind == Kind::Size ? exact_size(Bytes{number}) : std::to_string(number));
    }
    return values;
}

} // namespace allocsim
