#include "strategies/structures/first_fit_heap.hpp"

namespace allocsim {

std::optional<Range> FirstFitHeap::allocate(Bytes size, Bytes align) {
    if (const std::optional<Range> hole = holes_.take(size, align)) {
        const Range block = Range::at(hole->start, size);
        holes_.add({block.end, hole->end});
        return block;
    }
    const std::optional<Range> block = block_at_top(top_, limit_, size, align);
    if (block) {
        holes_.add({top_, block->start});
        top_ = block->end;
    }
    return block;
}

void FirstFitHeap::free(Range block) {
    const Range hole = holes_.absorb_neighbours(block);
    if (hole.end == top_) {
        top_ = hole.start;
    } else {
        holes_.add(hole);
    }
}

} // namespace allocsim
