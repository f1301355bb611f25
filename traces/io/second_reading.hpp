#pragma once

#include "traces/io/file_handle.hpp"
#include "traces/io/input.hpp"

#include <deque>

namespace allocsim {

/// Gives stretches of an input again, one after another, for a format that explains them only later. A plain file is
/// read twice. Those of a pipe or an archive wait in memory, and past a few MiB in a temporary file.
class SecondReading final : public Source {
public:
    /// The input must outlive this.
    explicit SecondReading(Input& input) : input_(input), file_(input.source().seekable_file()) {}

    /// Adds the input's next bytes, or as many as it has, and may consume them. Throws MachineError.
    void keep(std::uint64_t length);

    std::size_t read(std::span<char> buffer) override;

private:
    struct Stretch {
        std::uint64_t offset = 0;
        std::uint64_t length = 0;
    };

    void copy(std::string_view bytes);

    Input& input_;
    /// Comes before the stretches of `file_`.
    std::string held_;
    std::size_t held_read_ = 0;
    FileHandle temporary_;
    std::FILE* file_;
    std::deque<Stretch> stretches_;
};

} // namespace allocsim
