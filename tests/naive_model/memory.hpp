#pragma once

#include "tests/naive_model/engine.hpp"

#include <map>
#include <set>

namespace allocsim::test::model {

/// What is known of every single byte.
class Memory {
public:
    struct Cell {
        /// Counts against the capacity, as a segment's page rounding does too.
        bool is_held = false;
        bool is_in_bounds = false;
        bool was_granted = false;
        Number live_blocks = 0;
        /// The block whose frontier it carries.
        std::optional<Number> last_freed;
    };

    /// The bytes to account for: `&Cell::is_held` or `&Cell::was_granted`.
    using Scope = bool Cell::*;

    void acquire(Span span, Number page_size);
    /// Also forgets the frontiers of blocks that strayed past the segment's end.
    void release(Number segment);
    void unmap(Span span);
    void grant(const Answered& block);
    void free(const Freed& freed);

    [[nodiscard]] const std::map<Number, Answered>& live() const { return live_; }
    [[nodiscard]] Bytes requested() const;
    [[nodiscard]] Bytes allocated() const;
    [[nodiscard]] Bytes count(Scope scope) const;
    [[nodiscard]] Breakdown break_down(Scope scope, const Progress& progress) const;

    [[nodiscard]] bool is_in_bounds(Span span) const;
    [[nodiscard]] std::set<Number> live_blocks_in(Span span) const;
    [[nodiscard]] std::set<Number> unsafe_blocks_in(Span span, Number queue, const Progress& progress) const;

private:
    std::span<Cell> cells(Span span);
    [[nodiscard]] Cell cell(Number segment, Number offset) const;

    std::map<Number, std::vector<Cell>> segments_;
    std::map<Number, Answered> live_;
    std::map<Number, Points> frontiers_;
};

} // namespace allocsim::test::model
