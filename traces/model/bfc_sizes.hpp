#pragma once

#include "traces/base/units.hpp"

#include <algorithm>

// The sizes that XLA's BFC allocator uses. Its model places blocks by them, and the reader of its profiles needs them
// to tell how large a new segment was.

namespace allocsim::bfc {

inline constexpr Bytes kGranule = 256_B;
/// A chunk is cut if that saves this much, or half of it.
inline constexpr Bytes kDefaultSlack = 128_MiB;

/// A size that would wrap becomes one that nothing can serve.
constexpr Bytes rounded(Bytes size) { return round_up(size, kGranule).value_or(Bytes{kMaxUint64}); }

/// What to ask for after a refusal. The single precision is the original's, and decides the segment's size.
inline Bytes backed_off(Bytes refused) {
    const Bytes smaller = rounded(Bytes{static_cast<std::uint64_t>(static_cast<float>(raw(refused)) * 0.9F)});
    // Rounding undoes the step for small sizes, where the original never returns.
    return std::min(smaller, saturating_sub(refused, kGranule));
}

/// The size of the next segment, before the limit cuts it.
class GrowthStep {
public:
    GrowthStep(Bytes limit, bool allows_growth) : size_(rounded(allows_growth ? std::min(limit, 2_MiB) : limit)) {}

    /// Doubles until it holds the request, which must be within the limit.
    Bytes raise_to(Bytes request) {
        was_enough_ = size_ >= request;
        while (size_ < request) {
            double_size();
        }
        return size_;
    }

    /// The device gave a segment for the last request.
    void note_success() {
        if (was_enough_) {
            double_size();
        }
    }

private:
    /// The original's wraps to 0, after which it never returns.
    void double_size() { size_ = std::max(saturating_add(size_, size_), kGranule); }

    Bytes size_;
    bool was_enough_ = false;
};

} // namespace allocsim::bfc
