#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/base/units.hpp"

namespace allocsim {

/// The slots of the live blocks, by a file's numeric ids. Most files count their ids up from near 0, and those
/// index an array, whose recent end stays in cache; other ids, such as pointers, are hashed.
class LiveIds {
public:
    /// Where to put the slot of an id that becomes live; null if it is live already.
    Slot* add(std::uint64_t id) {
        ++added_;
        if (id >= counted_.size() && id < 2 * added_ + kFirstCounted) {
            counted_.resize(id + kFirstCounted, kNotLive);
        }
        if (id >= counted_.size()) {
            const auto [slot, is_new] = hashed_.emplace(id);
            return is_new ? slot : nullptr;
        }
        // The array may have grown over an id that was hashed.
        const bool is_live = counted_[id] != kNotLive || (hashed_.size() > 0 && hashed_.find(id) != nullptr);
        return is_live ? nullptr : &counted_[id];
    }

    /// Ends an id's life. Empty if it was not live.
    std::optional<Slot> take(std::uint64_t id) {
        if (id < counted_.size() && counted_[id] != kNotLive) {
            return std::exchange(counted_[id], kNotLive);
        }
        return hashed_.take(id);
    }

private:
    static constexpr Slot kNotLive{std::numeric_limits<std::uint32_t>::max()};
    static constexpr std::uint64_t kFirstCounted = 1024;

    std::vector<Slot> counted_;
    IntMap<Slot> hashed_;
    std::uint64_t added_ = 0;
};

} // namespace allocsim
