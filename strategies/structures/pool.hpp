#pragma once

#include <cstdint>
#include <vector>

namespace allocsim {

/// Values addressed by small numbers, which are used again, newest first, so that the table stays in cache.
template <class T>
class Pool {
public:
    /// A place that still holds whatever was last in it.
    std::uint32_t acquire() {
        if (spare_.empty()) {
            values_.emplace_back();
            return static_cast<std::uint32_t>(values_.size() - 1);
        }
        const std::uint32_t index = spare_.back();
        spare_.pop_back();
        return index;
    }

    std::uint32_t add(const T& value) {
        const std::uint32_t index = acquire();
        values_[index] = value;
        return index;
    }

    /// The reference lasts until the next `acquire` or `add`.
    T& remove(std::uint32_t index) {
        spare_.push_back(index);
        return values_[index];
    }

    /// How many places are in use.
    [[nodiscard]] std::size_t size() const { return values_.size() - spare_.size(); }

    T& operator[](std::uint32_t index) { return values_[index]; }
    const T& operator[](std::uint32_t index) const { return values_[index]; }

private:
    std::vector<T> values_;
    std::vector<std::uint32_t> spare_;
};

} // namespace allocsim
