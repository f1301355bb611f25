#include "sim/studies/fuzz/trial_decoder.hpp"

#include "sim/studies/fuzz/dice.hpp"
#include "sim/studies/fuzz/recovery.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim {
namespace {

Bytes draw_capacity(Dice dice) {
    // Allocators differ in their grain by a factor of a million, and each must get heaps that fill.
    const std::uint64_t bits = dice.one_in(16) ? 35 + dice.below(28) : 8 + dice.below(27);
    const std::uint64_t power = std::uint64_t{1} << bits;
    switch (dice.below(4)) {
    case 0:
    case 1:
        return Bytes{power};
    case 2:
        return Bytes{power + power / 16 * dice.below(16)};
    default:
        return Bytes{power + dice.below(power)};
    }
}

std::uint64_t draw_number(Dice& dice, const Parameter& parameter, Bytes capacity) {
    const std::uint64_t least = parameter.power_of_two ? std::max<std::uint64_t>(parameter.min, 1) : parameter.min;
    std::uint64_t number = 0;
    if (parameter.power_of_two) {
        number = std::bit_floor(saturate(Uint128{2 * least - 1} << dice.below(10)));
    } else if (parameter.kind == Parameter::Kind::Size) {
        const std::uint64_t share = raw(capacity) >> dice.below(6);
        number = dice.one_in(4) ? dice.below(share) : share - share % 256;
    } else {
        number = dice.one_in(8) ? std::min(parameter.max, least + 1000) : least + dice.below(8);
    }
    return std::min(std::max(number, least), parameter.power_of_two ? std::bit_floor(parameter.max) : parameter.max);
}

std::string draw_value(Dice& dice, const Parameter& parameter, Bytes capacity) {
    const std::vector<std::string_view>& listed =
        parameter.kind == Parameter::Kind::Choice ? parameter.choices : parameter.samples;
    if (!listed.empty()) {
        return std::string(listed[dice.below(listed.size())]);
    }
    switch (parameter.kind) {
    case Parameter::Kind::Flag:
        return dice.one_in(2) ? "true" : "false";
    case Parameter::Kind::Fraction:
        return fmt::format("0.{}", 1 + dice.below(9));
    case Parameter::Kind::Text:
        return std::string(parameter.default_value);
    default:
        return std::to_string(draw_number(dice, parameter, capacity));
    }
}

bool may_vary(const StrategyChoice& strategy, std::string_view name) {
    const auto parameter = std::ranges::find(strategy.info().parameters, name, &Parameter::name);
    return parameter != strategy.info().parameters.end() && parameter->fuzzable && !strategy.names(name);
}

std::vector<std::string> draw_settings(Dice dice, const Target& target, Bytes capacity) {
    std::vector<std::string> items;
    // Half of the runs are at the defaults, which most users have.
    if (dice.one_in(2)) {
        for (const Parameter& parameter : target.strategy.info().parameters) {
            if (parameter.fuzzable && dice.one_in(2) && may_vary(target.strategy, parameter.name) &&
                (!target.against || may_vary(*target.against, parameter.name))) {
                items.push_back(fmt::format("{}={}", parameter.name, draw_value(dice, parameter, capacity)));
            }
        }
    }
    return items;
}

} // namespace

Trial decode_trial(const TrialWords& words, const Target& target, const Pinned& pinned) {
    Trial trial;
    const Bytes capacity = trial.device.capacity =
        pinned.capacity.value_or(std::min(draw_capacity(Dice(words.setup[0])), target.largest_capacity()));
    Dice dice(words.setup[1]);
    const bool empties_heap = dice.one_in(2);
    const Bytes page_size{dice.one_in(4) ? std::bit_floor(raw(capacity)) >> dice.among({4U, 8U, 12U}) : 1};
    trial.device.page_size = pinned.page_size.value_or(std::max(page_size, 1_B));
    trial.device.address_order = dice.one_in(4) ? AddressOrder::Rising : AddressOrder::Falling;
    trial.engine.stalls = !dice.one_in(3);
    if (!pinned.parameters) {
        trial.varied = draw_settings(Dice(words.setup[2]), target, capacity);
    }
    trial.draft = decode_events(words.setup.last<kMixWords>(), words.events, capacity);
    if (empties_heap) {
        empty_heap(trial.draft, capacity);
    }
    return trial;
}

} // namespace allocsim
