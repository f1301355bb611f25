#pragma once

#include "traces/io/input.hpp"

namespace allocsim {

/// Walks the outer levels of a JSON text of any size, handing out inner values unparsed.
/// Its errors are InputErrors that name the line and the byte.
class JsonStream {
public:
    JsonStream(Input& input, std::uint64_t line) : input_(input), line_(line) {}

    /// Consumes the next character that is not white space, if it is `punctuation`.
    bool accept(char punctuation);
    void expect(char punctuation);
    /// The text of the next value, padded for `JsonDocument`. It lasts until the next call.
    std::string_view value();
    /// Whether only white space and comments are left.
    bool is_at_end();
    void expect_end();

    /// Where the latest value or punctuation starts.
    [[nodiscard]] std::string place() const;

private:
    /// Returns false at the end of the input.
    bool skip_space();
    [[noreturn]] void fail_truncated() const;

    Input& input_;
    std::size_t handed_out_ = 0;
    std::uint64_t line_;
};

} // namespace allocsim
