#pragma once

#include "strategies/structures/hole_set.hpp"

namespace allocsim {

/// The aligned block at the start of the untouched space `[top, limit)`, if it fits.
inline std::optional<Range> block_at_top(Offset top, Offset limit, Bytes size, Bytes align) {
    const Bytes padding = padding_for(top, align);
    if (padding > limit - top || size > (limit - top) - padding) {
        return std::nullopt;
    }
    return Range::at(top + padding, size);
}

/// First fit among the holes below a moving top, else at the top.
class FirstFitHeap {
public:
    explicit FirstFitHeap(Bytes size) : limit_(Offset{} + size) {}

    std::optional<Range> allocate(Bytes size, Bytes align);
    void free(Range block);

private:
    HoleSet<FirstFit> holes_;
    Offset top_{};
    Offset limit_;
};

} // namespace allocsim
