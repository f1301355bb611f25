#pragma once

#include "strategies/interface/range.hpp"
#include "strategies/interface/strategy_info.hpp"

namespace allocsim {

/// Makes a fixed-range strategy of a heap that grants exact sizes. The heap is built from its size, and has
/// `optional<HeapBlock> allocate(size, align)` and `free(token)`. `Accepts` says which requests it can express.
template <class Heap, bool (*Accepts)(const Request&), bool Recovers = true>
class RangeStrategy final : public Strategy {
public:
    explicit RangeStrategy(const StrategyContext& context)
        : segment_(reserve_whole_device(context.device)), heap_(segment_.size) {}

    [[nodiscard]] StrategyTraits traits() const override { return {.is_fixed_range = true, .recovers = Recovers}; }

    Placement allocate(const Request& request) override {
        if (!Accepts(request)) {
            return Placement::refused(Status::Rejected);
        }
        const std::optional<HeapBlock> block = heap_.allocate(request.size, request.align);
        if (!block) {
            return Placement::refused(Status::OutOfMemory);
        }
        return {block->offset, request.size, {segment_.id, block->token}};
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override { heap_.free(handle.token); }

private:
    Segment segment_;
    Heap heap_;
};

} // namespace allocsim
