#pragma once

#include "strategies/structures/hole_set.hpp"

namespace allocsim {

/// First fit among the holes below a moving top, else at the top.
class FirstFitHeap {
public:
    explicit FirstFitHeap(Bytes size) : holes_(size) {}

    /// Takes a positive size.
    std::optional<HeapBlock> allocate(Bytes size, Bytes align);
    void free(std::uint32_t token);

private:
    HoleSet<FirstFit> holes_;
    /// The untouched space: the last tile, perhaps empty, and never a hole.
    Tile top_ = HoleSet<FirstFit>::kFirst;
};

} // namespace allocsim
