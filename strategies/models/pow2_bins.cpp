#include "strategies/models/registry.hpp"
#include "strategies/structures/pool.hpp"
#include "traces/base/errors.hpp"

#include <array>
#include <bit>

namespace allocsim {
namespace {

/// A block of order k is 2^k bytes long.
constexpr unsigned kOrders = 64;

constexpr Bytes length_of(unsigned order) { return Bytes{std::uint64_t{1} << order}; }

class Pow2Bins final : public Strategy {
public:
    explicit Pow2Bins(const StrategyContext& context)
        : min_block_(context.settings.size("min-block")), segment_(reserve_whole_device(context.device)) {
        if (min_block_ > segment_.size) {
            throw InputError("pow2-bins parameter min-block: " + std::to_string(raw(min_block_)) +
                             " exceeds the capacity of " + std::to_string(raw(segment_.size)) +
                             " bytes; lower it or raise --capacity");
        }
        Offset offset{};
        for (Bytes left = segment_.size; left >= min_block_;) {
            const unsigned order = static_cast<unsigned>(std::bit_width(raw(left))) - 1;
            push({offset, order});
            offset = offset + length_of(order);
            left -= length_of(order);
        }
    }

    [[nodiscard]] StrategyTraits traits() const override { return {.is_fixed_range = true}; }

    Placement allocate(const Request& request) override {
        const auto order = static_cast<unsigned>(std::bit_width(raw(std::max(request.size, min_block_)) - 1));
        // Every offset is a multiple of its block's length, and of nothing larger for sure.
        if (request.size == 0_B || !is_multiple(length_of(std::min(order, kOrders - 1)), request.align)) {
            return Placement::refused(Status::Rejected);
        }
        if (order >= kOrders || (stocked_orders_ >> order) == 0) {
            return Placement::refused(Status::OutOfMemory);
        }
        Block block = pop(order + static_cast<unsigned>(std::countr_zero(stocked_orders_ >> order)));
        while (block.order > order) {
            --block.order;
            push({block.offset + length_of(block.order), block.order});
        }
        return {block.offset, length_of(order), {segment_.id, live_.add(block)}};
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override { push(live_.remove(handle.token)); }

private:
    struct Block {
        Offset offset{};
        unsigned order = 0;
    };

    void push(Block block) {
        stacks_[block.order].push_back(block.offset);
        stocked_orders_ |= raw(length_of(block.order));
    }

    Block pop(unsigned order) {
        std::vector<Offset>& stack = stacks_[order];
        const Block block{stack.back(), order};
        stack.pop_back();
        if (stack.empty()) {
            stocked_orders_ &= ~raw(length_of(order));
        }
        return block;
    }

    Bytes min_block_;
    Segment segment_;
    std::array<std::vector<Offset>, kOrders> stacks_;
    std::uint64_t stocked_orders_ = 0;
    Pool<Block> live_;
};

} // namespace

StrategyInfo pow2_bins_info() {
    return {.name = "pow2-bins",
            .models = "rocSHMEM",
            .summary = "Stacks of power-of-two blocks that split and never join.",
            .parameters = {{.name = "min-block",
                            .default_value = "128",
                            .help = "the smallest block, no larger than the capacity",
                            .min = 1,
                            .power_of_two = true,
                            .tunable = true,
                            .fuzzable = true}},
            .create = create<Pow2Bins>};
}

} // namespace allocsim
