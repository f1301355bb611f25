#pragma once

#include "traces/io/input.hpp"

#include <optional>

namespace allocsim {

/// Removes the first line from `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

inline std::string line_place(std::uint64_t number) { return "line " + std::to_string(number); }

/// For a last line that a crash has left unfinished.
std::string cut_off_warning(std::uint64_t line);

/// The lines of an input, one at a time.
class LineReader {
public:
    explicit LineReader(Input& input) : input_(input) {}

    /// Valid until the next call; empty at the end of the input. Throws InputError for one that is too long.
    std::optional<std::string_view> next();

    /// Of the line that `next` gave last.
    [[nodiscard]] std::uint64_t number() const { return number_; }
    [[nodiscard]] bool is_terminated() const { return is_terminated_; }

private:
    Input& input_;
    std::uint64_t number_ = 0;
    bool is_terminated_ = true;
};

} // namespace allocsim
