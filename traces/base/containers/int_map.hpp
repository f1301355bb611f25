#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace allocsim {

/// Use its high bits. It takes two rounds, because keys are often pointers or sizes with a regular stride.
constexpr std::uint64_t hash_of_int(std::uint64_t key) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    key *= kGoldenRatio;
    return (key ^ (key >> 32U)) * kGoldenRatio;
}

/// A flat hash map from 64-bit keys. It cannot be iterated, so no result can depend on hash order.
template <class Value>
class IntMap {
public:
    [[nodiscard]] std::size_t size() const { return size_; }

    [[nodiscard]] const Value* find(std::uint64_t key) const {
        const Cell& cell = cells_[probe(key)];
        return cell.used ? &cell.value : nullptr;
    }

    /// The key's value, and whether it was added just now. The pointer lasts until the next change.
    std::pair<Value*, bool> emplace(std::uint64_t key) {
        if (size_ * 2 >= cells_.size()) {
            grow();
        }
        Cell& cell = cells_[probe(key)];
        const bool added = !cell.used;
        cell.key = key;
        cell.used = true;
        size_ += added ? 1 : 0;
        return {&cell.value, added};
    }

    Value& operator[](std::uint64_t key) { return *emplace(key).first; }

    /// Removes the key, and returns its value.
    std::optional<Value> take(std::uint64_t key) {
        std::size_t gap = probe(key);
        if (!cells_[gap].used) {
            return std::nullopt;
        }
        std::optional<Value> taken = std::move(cells_[gap].value);
        // Pull back the cells that probed past this one, so that no tombstone is needed.
        for (std::size_t at = (gap + 1) & mask(); cells_[at].used; at = (at + 1) & mask()) {
            if (((at - home(cells_[at].key)) & mask()) >= ((at - gap) & mask())) {
                cells_[gap] = std::move(cells_[at]);
                gap = at;
            }
        }
        cells_[gap] = Cell{};
        --size_;
        return taken;
    }

private:
    struct Cell {
        std::uint64_t key = 0;
        Value value{};
        bool used = false;
    };

    [[nodiscard]] std::size_t mask() const { return (std::size_t{1} << bits_) - 1; }

    [[nodiscard]] std::size_t home(std::uint64_t key) const { return hash_of_int(key) >> (64U - bits_); }

    [[nodiscard]] std::size_t probe(std::uint64_t key) const {
        std::size_t at = home(key);
        while (cells_[at].used && cells_[at].key != key) {
            at = (at + 1) & mask();
        }
        return at;
    }

    void grow() {
        std::vector<Cell> old = std::exchange(cells_, std::vector<Cell>(cells_.size() * 2));
        ++bits_;
        for (Cell& cell : old) {
            if (cell.used) {
                cells_[probe(cell.key)] = std::move(cell);
            }
        }
    }

    unsigned bits_ = 3;
    std::vector<Cell> cells_ = std::vector<Cell>(std::size_t{1} << bits_);
    std::size_t size_ = 0;
};

} // namespace allocsim
