#pragma once

#include "traces/base/containers/column.hpp"
#include "traces/io/source.hpp"

#include <string_view>

namespace allocsim {

/// A sliding window over a source, so that a reader holds no more than the item that it is parsing.
class Input {
public:
    /// Readable bytes always follow the window, for parsers that load a vector register at a time.
    static constexpr std::size_t kPadding = 64;
    /// Enough of a text to tell its format.
    static constexpr std::size_t kHeadLength = std::size_t{256} << 10U;

    explicit Input(std::unique_ptr<Source> source);

    [[nodiscard]] std::string_view window() const { return {buffer_.data() + start_, end_ - start_}; }
    /// The number of bytes consumed.
    [[nodiscard]] std::uint64_t position() const { return fetched_ - (end_ - start_); }
    void consume(std::size_t count) { start_ += count; }
    [[nodiscard]] bool is_compressed() const { return source_->is_compressed(); }
    [[nodiscard]] const Source& source() const { return *source_; }

    /// Lengthens the window, which moves it. Returns false at the end of the input.
    bool extend();

    /// Lengthens the window to at least `length`. Returns whether the end of the input came first.
    bool extend_to(std::size_t length);

    /// Lengthens the window to the end of the input.
    std::string_view whole() {
        while (extend()) {
        }
        return window();
    }

    /// Consumes bytes into `buffer`, which is filled except at the end; returns their number.
    std::size_t read(std::span<char> buffer);

    /// Reads on for a while and throws SourceError if the archive is damaged. Damage shows as
    /// nonsense in the content before the checksum is reached, and is the better thing to report.
    void check_archive();

private:
    std::unique_ptr<Source> source_;
    Column<char> buffer_;
    std::size_t start_ = 0;
    std::size_t end_ = 0;
    std::uint64_t fetched_ = 0;
};

} // namespace allocsim
