#pragma once

#include "sim/studies/plan/solver/problem.hpp"

#include <functional>
#include <span>

namespace allocsim::planning {

/// A size or an offset in grains, the largest unit in which a problem can be stated.
using Grains = std::uint64_t;
/// One offset for each item of a part.
using Layout = std::vector<Grains>;
/// Steps of the inner loops: a measure of time that is the same on every machine.
using Work = std::uint64_t;
/// Asked now and then; true ends the work early.
using ShouldStop = std::function<bool()>;

/// A buffer in a part. Its times are sections: the moments at which the set of live buffers is at its largest.
struct Item {
    Span span;
    Grains size = 0;
    Grains align = 1;
    std::optional<Grains> fixed{};
    /// Empty if it is live all through its span.
    std::vector<Span> broken_stays{};
    /// Its position among the problem's buffers.
    std::uint32_t buffer = 0;

    [[nodiscard]] std::span<const Span> stays() const {
        return broken_stays.empty() ? std::span(&span, 1) : std::span(broken_stays);
    }
    [[nodiscard]] bool is_constrained() const { return align != 1 || fixed; }
    /// The lowest aligned offset from `floor` up; the largest number if there is none.
    [[nodiscard]] Grains aligned(Grains floor) const {
        return align == 1 ? floor : raw(round_up(Bytes{floor}, Bytes{align}).value_or(Bytes{kMaxUint64}));
    }
};

/// Buffers that can be laid out without regard to any others.
struct Part {
    /// By their first section.
    std::vector<Item> items;
    /// By section.
    std::vector<Grains> loads;
    /// What lies below has been settled. The part's own offsets count from here.
    Grains base = 0;
    /// No layout is lower.
    Grains bound = 0;
    bool has_constraints = false;
    bool has_gaps = false;

    [[nodiscard]] std::uint32_t sections() const { return static_cast<std::uint32_t>(loads.size()); }
    [[nodiscard]] Grains height_of(const Layout& layout) const;
};

/// A problem, taken apart.
struct Partition {
    Bytes grain{1};
    std::vector<Part> parts;
    /// By buffer. Final for those that are in no part.
    std::vector<Grains> offsets;
    /// Of the buffers that are in no part.
    Grains settled_height = 0;
};

/// Cuts time where no buffer is live across, and settles at the bottom what is live all through a piece, as long as
/// either applies. The max load must fit in 64 bits. Without `splits`, all is one part.
Partition partition(std::span<const Buffer> buffers, bool splits);

} // namespace allocsim::planning
