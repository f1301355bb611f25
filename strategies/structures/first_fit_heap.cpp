#include "strategies/structures/first_fit_heap.hpp"

namespace allocsim {

std::optional<HeapBlock> FirstFitHeap::allocate(Bytes size, Bytes align) {
    Tile block = holes_.take(size, align);
    if (block != Tile::None) {
        holes_.trim(block, size);
    } else if (aligned_room(holes_.range(top_), align) >= size) {
        block = holes_.skip(top_, padding_for(holes_.offset(top_), align));
        top_ = holes_.split(block, size);
    } else {
        return std::nullopt;
    }
    return HeapBlock{holes_.offset(block), raw(block)};
}

void FirstFitHeap::free(std::uint32_t token) {
    const Tile hole = holes_.absorb_neighbours(Tile{token});
    if (holes_.above(hole) == top_) {
        top_ = holes_.dissolve(top_);
    } else {
        holes_.file(hole);
    }
}

} // namespace allocsim
