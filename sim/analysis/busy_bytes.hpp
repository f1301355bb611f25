#pragma once

#include "sim/engine/frontier_watch.hpp"
#include "strategies/structures/range_map.hpp"

namespace allocsim {

/// The bytes whose latest free is not complete. Each free has a `Label` of the caller's.
///
/// Later frees and releases may cut a free into pieces. It keeps their starts, so that its signal costs nothing for
/// the bytes between them, where any number of other frees may lie by then.
template <class Label>
class BusyBytes {
public:
    explicit BusyBytes(const Timelines& timelines) : watch_(timelines) {}

    [[nodiscard]] bool empty() const { return pieces_.empty(); }

    /// Returns whether there is anything to wait for. None of the bytes may be busy already.
    bool add(const Extent& extent, Frontier after, const Label& label) {
        if (after.empty() || extent.range.empty()) {
            return false;
        }
        const std::uint32_t index = frees_.add({extent, after, label});
        if (!watch_.hold(index, after)) {
            frees_.remove(index);
            return false;
        }
        pieces_.insert(extent, index);
        return true;
    }

    /// Makes these bytes idle, and calls `on_end(piece, label)` for those that were not.
    template <class OnEnd>
    void clear(const Extent& extent, OnEnd on_end) {
        if (empty()) {
            return;
        }
        pieces_.carve(extent, [&](const auto& piece) {
            Free& freed = frees_[piece.value];
            if (piece.extent.range.end == extent.range.end && extent.range.end < freed.extent.range.end) {
                freed.latest_cut = cuts_.add({extent.range.end, freed.latest_cut});
            }
            on_end(piece.extent, freed.label);
            return true;
        });
    }

    /// Call after `queue` has advanced. Calls `on_end(piece, label)` for the bytes that become idle.
    template <class OnEnd>
    void advance(QueueId queue, OnEnd on_end) {
        watch_.advance(queue, [&](std::uint32_t index) {
            const Free& freed = frees_.remove(index);
            const auto end_piece_at = [&](Offset start) {
                if (const std::optional<Extent> piece = pieces_.take(freed.extent.segment, start, index)) {
                    on_end(*piece, freed.label);
                }
            };
            end_piece_at(freed.extent.range.start);
            for (std::uint32_t next = freed.latest_cut; next != kNoCut;) {
                const Cut cut = cuts_.remove(next);
                end_piece_at(cut.start);
                next = cut.earlier;
            }
        });
    }

    /// Calls `visitor(frontier, label)` for the frees that these bytes carry, lowest first, while it returns true.
    template <class Visitor>
    void visit(const Extent& extent, Visitor visitor) const {
        pieces_.visit(extent,
                      [&](const auto& piece) { return visitor(frees_[piece.value].after, frees_[piece.value].label); });
    }

    /// Calls `visitor(piece, label)` for all busy bytes, lowest first.
    template <class Visitor>
    void visit_all(Visitor visitor) const {
        pieces_.visit_all([&](const auto& piece) { visitor(piece.extent, frees_[piece.value].label); });
    }

private:
    static constexpr std::uint32_t kNoCut = std::numeric_limits<std::uint32_t>::max();

    struct Free {
        Extent extent;
        Frontier after;
        Label label{};
        std::uint32_t latest_cut = kNoCut;
    };
    /// Where a piece began when the bytes below it were cleared. It may have gone since.
    struct Cut {
        Offset start{};
        std::uint32_t earlier = kNoCut;
    };

    Pool<Free> frees_;
    Pool<Cut> cuts_;
    /// Both hold indexes of `frees_`.
    FrontierWatch<std::uint32_t> watch_;
    RangeMap<std::uint32_t> pieces_;
};

} // namespace allocsim
