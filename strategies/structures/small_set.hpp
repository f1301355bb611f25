#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace allocsim {

/// A set of small numbers, with a bit for each up to the highest that it holds.
class SmallSet {
public:
    [[nodiscard]] bool empty() const { return words_.empty(); }
    void clear() { words_.clear(); }

    void add(std::size_t number) {
        make_room(number / kWordBits + 1);
        words_[number / kWordBits] |= std::uint64_t{1} << (number % kWordBits);
    }

    void add(const SmallSet& other) {
        make_room(other.words_.size());
        for (std::size_t word = 0; word < other.words_.size(); ++word) {
            words_[word] |= other.words_[word];
        }
    }

    /// Calls `visitor` on the numbers that are in both sets, lowest first.
    template <class Visitor>
    void visit_shared(const SmallSet& other, Visitor visitor) const {
        for (std::size_t word = 0; word < std::min(words_.size(), other.words_.size()); ++word) {
            for (std::uint64_t bits = words_[word] & other.words_[word]; bits != 0; bits &= bits - 1) {
                visitor(word * kWordBits + static_cast<std::size_t>(std::countr_zero(bits)));
            }
        }
    }

private:
    static constexpr std::size_t kWordBits = 64;

    void make_room(std::size_t words) {
        if (words > words_.size()) {
            words_.resize(words);
        }
    }

    std::vector<std::uint64_t> words_;
};

} // namespace allocsim
