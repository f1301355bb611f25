#pragma once

#include "traces/base/containers/prefetch.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <type_traits>
#include <utility>

namespace allocsim {

/// `realloc`, but it throws std::bad_alloc, and asks for huge pages under a large block.
void* grow_block(void* block, std::size_t size);

/// A growing array of plain values. Unlike a vector it grows by `realloc`, which moves the pages of a
/// large block without copying them, so loading a trace never needs twice its size.
template <class T>
    requires std::is_trivially_copyable_v<T>
class Column {
public:
    Column() = default;
    Column(const Column& other) { append({other.data_, other.size_}); }
    Column(Column&& other) noexcept { swap(other); }
    Column& operator=(Column other) noexcept {
        swap(other);
        return *this;
    }
    ~Column() { std::free(data_); }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] const T* data() const { return data_; }
    [[nodiscard]] const T* begin() const { return data_; }
    [[nodiscard]] const T* end() const { return data_ + size_; }
    [[nodiscard]] std::span<T> values() { return {data_, size_}; }
    const T& operator[](std::size_t index) const { return data_[index]; }
    T& operator[](std::size_t index) { return data_[index]; }
    bool operator==(const Column& other) const { return std::ranges::equal(*this, other); }

    /// For a pass in order. The processor's own fetching ahead stops at each small page.
    void prefetch_after(std::size_t index, std::size_t distance = 64) const {
        prefetch_object(data_[std::min(index + distance, size_ - 1)]);
    }

    void push_back(T value) { *extend(1).data() = value; }
    void append(std::span<const T> values) { std::ranges::copy(values, extend(values.size()).begin()); }

    /// Appends default values until there are `size`.
    void pad_to(std::size_t size) {
        if (size > size_) {
            std::ranges::fill(extend(size - size_), T{});
        }
    }

    void reserve(std::size_t capacity) {
        if (capacity > capacity_) {
            reallocate(capacity);
        }
    }

    /// Appends `count` values for the caller to fill.
    std::span<T> extend(std::size_t count) {
        if (count > capacity_ - size_) [[unlikely]] {
            // Blocks that are too small to be moved by pages are copied, so get past those sizes quickly.
            constexpr std::size_t kMovedByPages = (std::size_t{32} << 20U) / sizeof(T);
            reallocate(std::max(size_ + count, capacity_ * (capacity_ < kMovedByPages ? 8 : 2)));
        }
        size_ += count;
        return {data_ + (size_ - count), count};
    }

private:
    void swap(Column& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    void reallocate(std::size_t capacity) {
        data_ = static_cast<T*>(grow_block(data_, capacity * sizeof(T)));
        capacity_ = capacity;
    }

    T* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

} // namespace allocsim
