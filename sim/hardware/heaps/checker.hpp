#pragma once

#include "sim/hardware/heaps/figures.hpp"
#include "sim/hardware/heaps/pattern.hpp"
#include "sim/hardware/heaps/streams.hpp"

namespace allocsim {

/// Has a queue copy a block to the host, and later compares the copy with the block's pattern.
class Checker {
public:
    struct Check {
        /// The block's alloc, numbered as in the file.
        std::size_t event = 0;
        BlockId block{};
        QueueId queue{};
        Address start{};
        Bytes size;
    };

    Checker(const HostBuffer& staging, Streams& streams) : staging_(staging.bytes), streams_(streams) {}

    /// Returns the point after which the block's bytes are no longer needed.
    StreamPoint submit(const Check& check);
    /// Waits for all checks. Blocks from `block_count` on have never been filled.
    TouchResult finish(std::size_t block_count);

private:
    /// A block may be larger than the staging buffer.
    struct Piece {
        Check check;
        Bytes skipped;
        std::span<std::byte> copy;
    };

    void compare_pieces();
    void conclude(const Check& check);

    std::span<std::byte> staging_;
    Streams& streams_;
    std::size_t used_ = 0;
    std::vector<Piece> pieces_;
    /// Of the check whose last piece is still to come.
    Damage damage_;
    /// By block, so that one that several queues read counts once.
    IntMap<bool> is_reported_;
    TouchResult result_;
};

} // namespace allocsim
