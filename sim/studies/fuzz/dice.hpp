#pragma once

#include "traces/base/units.hpp"

#include <span>

namespace allocsim {

/// Makes several choices from one arbitrary word, as the digits of a fraction. The word 0 makes every first choice,
/// which is the simplest, so shrinking a word simplifies what it stands for.
class Dice {
public:
    explicit Dice(std::uint64_t word) : fraction_(word) {}

    std::uint64_t below(std::uint64_t bound) {
        const Uint128 scaled = Uint128{fraction_} * bound;
        // The digits that were used come back at the low end, so that the word never runs dry.
        const auto choice = static_cast<std::uint64_t>(scaled >> 64U);
        fraction_ = static_cast<std::uint64_t>(scaled) + choice;
        return choice;
    }

    bool one_in(std::uint64_t odds) { return below(odds) == odds - 1; }

    template <class T>
    T among(std::initializer_list<T> values) {
        return values.begin()[below(values.size())];
    }

    /// A position, each as likely as its weight. The first if all are 0.
    std::size_t weighted(std::span<const std::uint8_t> weights) {
        std::uint64_t total = 0;
        for (const std::uint8_t weight : weights) {
            total += weight;
        }
        std::size_t position = 0;
        for (std::uint64_t rest = below(total); total > 0 && rest >= weights[position]; ++position) {
            rest -= weights[position];
        }
        return position;
    }

private:
    std::uint64_t fraction_;
};

} // namespace allocsim
