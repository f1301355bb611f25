#pragma once

#include "traces/base/units.hpp"

#include <string>
#include <string_view>

namespace allocsim::xla {

/// One line of a log, in which the words of a message may have anything before and after them.
class LogMessage {
public:
    /// A line that is not whole may end in the middle of a number.
    LogMessage(std::string_view line, bool is_whole);

    [[nodiscard]] bool has(std::string_view words) const { return text_.find(words) != std::string::npos; }

    // What follows the words; empty if they are absent, or something else follows.

    [[nodiscard]] std::string_view word_after(std::string_view words) const;
    [[nodiscard]] std::optional<std::uint64_t> count_after(std::string_view words) const;
    /// In bytes. Throws InputError for one that no device could have.
    [[nodiscard]] std::optional<Bytes> size_after(std::string_view words) const;
    [[nodiscard]] std::optional<Address> address_after(std::string_view words) const;
    /// Such as `14.8KiB`.
    [[nodiscard]] std::optional<Bytes> rough_size_after(std::string_view words) const;
    [[nodiscard]] std::optional<Bytes> rough_size_before(std::string_view words) const;

    /// The thread that wrote it, if its prefix names one.
    [[nodiscard]] std::optional<std::uint64_t> writer() const;

private:
    [[nodiscard]] std::string_view run_after(std::string_view words, std::string_view characters) const;
    [[nodiscard]] std::string_view word_before(std::string_view words) const;

    /// With single spaces between its words.
    std::string text_;
    bool is_whole_;
};

} // namespace allocsim::xla
