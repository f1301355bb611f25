#pragma once

#include "tests/support/catch.hpp"

#include <rapidcheck.h>

namespace allocsim::test {

/// A stream of arbitrary words to decode a test case from. Decoding words is several times as fast as composing
/// rapidcheck's generators, and shrinks as well: towards fewer words, and towards zero.
class Choices {
public:
    explicit Choices(std::vector<std::uint64_t> words) : words_(std::move(words)) {}

    [[nodiscard]] bool has_more() const { return next_ < words_.size(); }
    /// 0 once the words have run out.
    std::uint64_t word() { return has_more() ? words_[next_++] : 0; }
    std::uint64_t below(std::uint64_t bound) { return word() % bound; }
    bool one_in(std::uint64_t odds) { return below(odds) == odds - 1; }

    template <class T>
    T among(std::initializer_list<T> values) {
        return values.begin()[below(values.size())];
    }

private:
    std::vector<std::uint64_t> words_;
    std::size_t next_ = 0;
};

/// Checks `property`, which uses RC_ASSERT, on streams of up to `most_words` words.
void check_property(std::size_t most_words, const std::function<void(Choices&)>& property);

} // namespace allocsim::test
