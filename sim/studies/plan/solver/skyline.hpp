#pragma once

#include "sim/studies/plan/solver/part.hpp"

#include <utility>

namespace allocsim::planning {

/// Twice a height at which items may rest, plus one once it is decided that none does.
using Level = std::uint64_t;
inline constexpr Level kNoLevel = kMaxUint64;
/// Leaves room to add up a few levels.
inline constexpr Grains kMostSearchedHeight = Grains{1} << 60U;

constexpr Level level_at(Grains height) { return 2 * height; }
constexpr Grains height_at(Level level) { return level / 2; }
constexpr bool is_closed(Level level) { return level % 2 != 0; }

/// Which items are live in each section of a part. An item's gaps count as live.
class SectionIndex {
public:
    explicit SectionIndex(const Part& part);

    [[nodiscard]] std::span<const std::uint32_t> live_in(std::uint32_t section) const {
        return {cells_.data() + cell_starts_[section], cells_.data() + cell_starts_[section + 1]};
    }
    /// The positions of the items that start in these sections.
    [[nodiscard]] Span starting_in(Span sections) const { return {firsts_[sections.first], firsts_[sections.end]}; }

private:
    std::vector<std::uint32_t> cells_;
    std::vector<std::size_t> cell_starts_;
    std::vector<std::uint32_t> firsts_;
};

/// A layout that is being built from the bottom up, and can be taken back step by step.
///
/// No unplaced item rests below the level of a section that it is live in. A step that fails leaves a `conflict`:
/// sections whose state is enough to rule out a layout, whatever the others hold.
class Skyline {
public:
    Skyline(const Part& part, const SectionIndex& index, Grains capacity, bool propagates);

    /// `kNoLevel` once all of its items are placed.
    [[nodiscard]] Level level(std::uint32_t section) const { return levels_[section]; }
    /// How much of the section may still be wasted.
    [[nodiscard]] Grains slack(std::uint32_t section) const {
        return capacity_ - height_at(levels_[section]) - unplaced_sizes_[section];
    }
    /// Whether an unplaced item is live both in this section and in the one before.
    [[nodiscard]] bool is_joined(std::uint32_t section) const { return crossings_[section] > 0; }
    [[nodiscard]] bool is_placed(std::uint32_t item) const { return lows_[item] == kNoLevel; }
    /// The highest level that the item meets.
    [[nodiscard]] Level low(std::uint32_t item) const { return lows_[item]; }
    /// The item that was placed last in the section, if any.
    [[nodiscard]] std::uint32_t topmost(std::uint32_t section) const { return topmost_[section]; }
    [[nodiscard]] Grains top_of(std::uint32_t item) const {
        return item == kNoItem ? 0 : offsets_[item] + part_.items[item].size;
    }
    [[nodiscard]] const Layout& layout() const { return offsets_; }
    [[nodiscard]] bool is_overloaded() const { return std::ranges::max(unplaced_sizes_) > capacity_; }

    [[nodiscard]] std::size_t placed_count() const { return placed_count_; }
    [[nodiscard]] Grains capacity() const { return capacity_; }

    void raise_capacity(Grains capacity) {
        capacity_ = capacity;
        changed_ = {0, part_.sections()};
    }

    /// Rests the item on the level that all of its sections have.
    bool place(std::uint32_t item);
    /// Lifts sections of one level to a higher one, which wastes what is between.
    bool lift(Span sections, Level level);

    [[nodiscard]] std::size_t mark() const { return trail_.size(); }
    /// Goes back to the mark, and widens the conflict by what the steps since then drew on. False if they did not
    /// touch it, so that it held before them.
    bool undo(std::size_t mark);

    static constexpr std::uint32_t kNoItem = std::numeric_limits<std::uint32_t>::max();

    /// The sections that have changed since the last call; at first, all.
    Span take_changed() { return std::exchange(changed_, {part_.sections(), 0}); }

    Span conflict;
    Work work = 0;

private:
    enum class Changed : std::uint8_t { Low, LiftedLevel, DerivedLevel, Topmost, Placement };

    struct Change {
        std::uint64_t before = 0;
        std::uint32_t index = 0;
        Changed what{};
    };

    bool set_level(std::uint32_t section, Level level, Changed how);
    bool lift_items(Span sections, Level level, Span& affected);
    bool follow_items(Span sections, Level below);
    void blame_walls(std::uint32_t section, Level level);
    void unplace(std::uint32_t item);

    const Part& part_;
    const SectionIndex& index_;
    Grains capacity_;
    bool propagates_;
    Span changed_;
    std::size_t placed_count_ = 0;
    std::vector<Span> spans_;
    std::vector<Level> lows_;
    Layout offsets_;
    std::vector<Level> levels_;
    std::vector<Grains> unplaced_sizes_;
    std::vector<std::uint32_t> crossings_;
    std::vector<std::uint32_t> topmost_;
    /// By section: the item that was last found to be its lowest, and most likely still is.
    std::vector<std::uint32_t> lowest_;
    std::vector<Change> trail_;
};

} // namespace allocsim::planning
