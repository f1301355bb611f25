#include "strategies/registry.hpp"
#include "strategies/structures/hole_set.hpp"
#include "strategies/structures/range_strategy.hpp"

namespace allocsim {
namespace {

class BestFitHeap {
public:
    explicit BestFitHeap(Bytes size) { holes_.add(Range::at(Offset{}, size)); }

    std::optional<Range> allocate(Bytes size, Bytes align) {
        const std::optional<Range> hole = holes_.take(size, align);
        if (!hole) {
            return std::nullopt;
        }
        const Range block = Range::at(hole->start + padding_for(hole->start, align), size);
        holes_.add({hole->start, block.start});
        holes_.add({block.end, hole->end});
        return block;
    }

    void free(Range block) { holes_.add(holes_.absorb_neighbours(block)); }

private:
    HoleSet<BestFit> holes_;
};

bool accepts(const Request& request) { return request.size > 0_B; }

} // namespace

StrategyInfo best_fit_info() {
    return {.name = "best-fit",
            .summary = "The smallest hole of one range, lowest address first; grants exact sizes.",
            .create = create<RangeStrategy<BestFitHeap, accepts>>};
}

} // namespace allocsim
