#pragma once

#include "traces/base/limits.hpp"

#include <string_view>

namespace allocsim {

/// Keeps an archive that is being written within the expansion that readers accept, by having the encoder flush
/// whenever it does too well. Only a long trace that repeats itself exactly comes near that.
class ArchivePace {
public:
    void count_written(std::size_t size) { written_ += size; }

    /// Calls `encode(piece, must_flush)`, which reports its output to `count_written`.
    template <class Encode>
    void feed(std::string_view bytes, Encode encode) {
        while (!bytes.empty()) {
            // The mean of the two allowances is below the larger, and grows with every flush.
            const std::uint64_t room = kMostExpansion * (kLeastCountedArchive + written_) / 2 - taken_;
            const std::string_view piece = bytes.substr(0, room);
            encode(piece, piece.size() == room);
            taken_ += piece.size();
            bytes.remove_prefix(piece.size());
        }
    }

private:
    std::uint64_t taken_ = 0;
    std::uint64_t written_ = 0;
};

} // namespace allocsim
