#pragma once

#include "traces/base/units.hpp"

#include <array>
#include <bit>

namespace allocsim::tlsf {

/// Classes are numbered densely by rising length: one for each length below 64, then 32 for each doubling.
using SizeClass = std::uint32_t;

/// The log2 of the distance between the classes around `length`.
constexpr unsigned class_step_bits(Bytes length) {
    return static_cast<unsigned>(std::bit_width(raw(length) | 32U)) - 6;
}

/// The class that a free block is filed in.
constexpr SizeClass class_holding(Bytes length) {
    const unsigned bits = class_step_bits(length);
    return (bits << 5U) + static_cast<SizeClass>(raw(length) >> bits);
}

/// The first class in which every block has at least this positive length.
constexpr SizeClass class_serving(Bytes length) { return class_holding(length - 1_B) + 1; }

/// The classes that have a free block: a bitmap, and a bitmap of its non-zero words.
class ClassSet {
public:
    /// No block has this class, as none is empty.
    static constexpr SizeClass kNone = 0;

    [[nodiscard]] bool empty() const { return nonzero_words_ == 0; }

    void add(SizeClass size_class) {
        words_[size_class / 64] |= bit(size_class % 64);
        nonzero_words_ |= bit(size_class / 64);
    }

    /// Takes the condition so as not to branch on it, since it cannot be predicted.
    void remove_if(bool condition, SizeClass size_class) {
        std::uint64_t& word = words_[size_class / 64];
        word &= ~(static_cast<std::uint64_t>(condition) << (size_class % 64));
        nonzero_words_ &= ~(static_cast<std::uint64_t>(word == 0) << (size_class / 64));
    }

    [[nodiscard]] SizeClass first_from(SizeClass size_class) const {
        if (const std::uint64_t rest = words_[size_class / 64] >> (size_class % 64); rest != 0) {
            return size_class + lowest_bit(rest);
        }
        const std::uint64_t later_words = nonzero_words_ & (~std::uint64_t{1} << (size_class / 64));
        if (later_words == 0) {
            return kNone;
        }
        const unsigned word = lowest_bit(later_words);
        return word * 64 + lowest_bit(words_[word]);
    }

private:
    static std::uint64_t bit(unsigned index) { return std::uint64_t{1} << index; }
    static unsigned lowest_bit(std::uint64_t word) { return static_cast<unsigned>(std::countr_zero(word)); }

    std::array<std::uint64_t, class_serving(Bytes{kMaxUint64}) / 64 + 1> words_{};
    std::uint64_t nonzero_words_ = 0;
};

} // namespace allocsim::tlsf
