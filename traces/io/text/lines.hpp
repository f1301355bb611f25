#pragma once

#include "traces/io/input.hpp"

#include <optional>

namespace allocsim {

/// Removes the first line from `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

inline std::string line_place(std::uint64_t number) { return "line " + std::to_string(number); }

// What a crash leaves. These also hold for a trace that is converted from the recording.

/// For a last line that is unfinished.
std::string cut_off_warning(std::uint64_t line);
/// The part of a file that was never written may read as zeros.
inline constexpr std::string_view kEndsInZerosWarning =
    "the recording is cut off: it ends in zeros, as a crash leaves it, so what stood there is missing";

/// The lines of an input, one at a time.
class LineReader {
public:
    /// A job's output may have any bytes.
    enum class Zeros : bool { AreDamage, AreText };

    explicit LineReader(Input& input, Zeros zeros = Zeros::AreDamage) : input_(input), zeros_(zeros) {}

    /// Valid until the next call; empty at the end of the input. Throws InputError for one that is too long,
    /// or has zeros before the end of the input.
    std::optional<std::string_view> next();

    /// Of the line that `next` gave last.
    [[nodiscard]] std::uint64_t number() const { return number_; }
    [[nodiscard]] bool is_terminated() const { return is_terminated_; }
    /// Whether zeros followed it. They are not part of the line.
    [[nodiscard]] bool ends_in_zeros() const { return ends_in_zeros_; }

private:
    Input& input_;
    Zeros zeros_;
    std::uint64_t number_ = 0;
    bool is_terminated_ = true;
    bool ends_in_zeros_ = false;
};

} // namespace allocsim
