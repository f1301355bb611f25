#include "strategies/models/registry.hpp"
#include "strategies/structures/first_fit_heap.hpp"
#include "strategies/structures/range_strategy.hpp"

namespace allocsim {
namespace {

// The original's 32-bit wrap-around and its aborts are not modelled.

/// The original's fault: a padding hole comes back when it is removed. Holes may then overlap, lie out of order
/// or lie above the top, and the result depends on their order in the list, so no index can stand in for it.
class FaultyHeap {
public:
    explicit FaultyHeap(Bytes size) : limit_(Offset{} + size) {}

    std::optional<HeapBlock> allocate(Bytes size, Bytes align) {
        const std::optional<Range> block = place(size, align);
        return block ? std::optional{HeapBlock{block->start, live_.add(*block)}} : std::nullopt;
    }

    void free(std::uint32_t token) { give_back(live_.remove(token)); }

private:
    struct Hole : Range {
        bool is_padding = false;
    };

    std::optional<Range> place(Bytes size, Bytes align) {
        const auto hole = std::ranges::find_if(
            holes_, [&](const Hole& h) { return h.length() >= size && is_multiple(h.start, align); });
        if (hole == holes_.end()) {
            return place_at_top(size, align);
        }
        const Range block = Range::at(hole->start, size);
        hole->start = block.end;
        if (hole->empty()) {
            const bool comes_back = hole->is_padding;
            holes_.erase(hole);
            if (comes_back) {
                give_back(block);
            }
        }
        return block;
    }

    void give_back(Range block) {
        insert(block);
        if (!holes_.empty() && holes_.back().end == top_) {
            const Hole last = holes_.back();
            holes_.pop_back();
            top_ = last.start;
            if (last.is_padding) {
                insert(last);
            }
        }
    }

    std::optional<Range> place_at_top(Bytes size, Bytes align) {
        if (aligned_room({top_, limit_}, align) < size) {
            return std::nullopt;
        }
        const Range block = Range::at(top_ + padding_for(top_, align), size);
        if (block.start > top_) {
            holes_.push_back({{top_, block.start}, true});
        }
        top_ = block.end;
        return block;
    }

    void insert(Range range) {
        for (std::optional<Range> next = range; next;) {
            next = insert_one(*next);
        }
    }

    /// Returns the padding hole that it absorbed, if any.
    std::optional<Range> insert_one(Range range) {
        const auto hole =
            std::ranges::find_if(holes_, [&](const Hole& h) { return h.end == range.start || h.start > range.start; });
        if (hole != holes_.end() && hole->end == range.start) {
            hole->end = range.end;
            if (const auto next = hole + 1; next != holes_.end() && next->start == range.end) {
                const Hole absorbed = *next;
                hole->end = absorbed.end;
                holes_.erase(next);
                return absorbed.is_padding ? std::optional<Range>{absorbed} : std::nullopt;
            }
        } else if (hole != holes_.end() && hole->start == range.end) {
            hole->start = range.start;
        } else {
            holes_.insert(hole, Hole{range});
        }
        return std::nullopt;
    }

    Pool<Range> live_;
    std::vector<Hole> holes_;
    Offset top_{};
    Offset limit_;
};

bool is_whole_elements(const Request& request) {
    return request.size > 0_B && is_multiple(request.size, request.align);
}

std::unique_ptr<Strategy> create_lds(const StrategyContext& context) {
    return context.settings.flag("defects") ? create<RangeStrategy<FaultyHeap, is_whole_elements, false>>(context)
                                            : create<RangeStrategy<FirstFitHeap, is_whole_elements>>(context);
}

} // namespace

StrategyInfo lds_info() {
    return {.name = "lds",
            .models = "rocRoller",
            .summary = "First fit over the holes below a moving top; a size must be a multiple of its alignment.",
            .parameters = {{.name = "defects",
                            .kind = Parameter::Kind::Flag,
                            .default_value = "false",
                            .help = "as the original: removed padding holes come back, so live blocks overlap"}},
            .create = create_lds};
}

} // namespace allocsim
