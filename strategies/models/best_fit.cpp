#include "strategies/models/registry.hpp"
#include "strategies/structures/hole_set.hpp"
#include "strategies/structures/range_strategy.hpp"

namespace allocsim {
namespace {

class BestFitHeap {
public:
    explicit BestFitHeap(Bytes size) : holes_(size) {
        if (size > 0_B) {
            holes_.file(HoleSet<BestFit>::kFirst);
        }
    }

    std::optional<HeapBlock> allocate(Bytes size, Bytes align) {
        const Tile hole = holes_.take(size, align);
        if (hole == Tile::None) {
            return std::nullopt;
        }
        const Tile block = holes_.skip(hole, padding_for(holes_.offset(hole), align));
        holes_.trim(block, size);
        return HeapBlock{holes_.offset(block), raw(block)};
    }

    void free(std::uint32_t token) { holes_.file(holes_.absorb_neighbours(Tile{token})); }

private:
    HoleSet<BestFit> holes_;
};

bool is_not_empty(const Request& request) { return request.size > 0_B; }

} // namespace

StrategyInfo best_fit_info() {
    return {.name = "best-fit",
            .summary = "The smallest hole of one range, lowest address first; grants exact sizes.",
            .create = create<RangeStrategy<BestFitHeap, is_not_empty>>};
}

} // namespace allocsim
