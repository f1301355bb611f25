#include "strategies/models/registry.hpp"

namespace allocsim {
namespace {

constexpr Bytes kGranule{64};

class Bump final : public Strategy {
public:
    explicit Bump(const StrategyContext& context) : device_(context.device) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(kGranule, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const std::optional<Bytes> length = round_up(request.size, kGranule);
        if (!length) {
            return Placement::refused(Status::OutOfMemory);
        }
        if (*length <= arena_.size - used_) {
            const Offset offset = Offset{} + used_;
            used_ += *length;
            ++live_blocks_;
            return {offset, *length, {arena_.id}};
        }
        const std::optional<Segment> segment = device_.reserve(*length);
        if (!segment) {
            return Placement::refused(Status::OutOfMemory);
        }
        overflow_.push_back({segment->id, segment->token, segment->address, segment->size});
        ++live_blocks_;
        return {Offset{}, *length, {segment->id}};
    }

    void free(Handle /*handle*/, QueueId /*queue*/, Frontier /*after*/) override {
        if (--live_blocks_ > 0) {
            return;
        }
        used_ = 0_B;
        if (!overflow_.empty()) {
            regrow();
        }
    }

private:
    /// A `Segment` without its flag and padding, since a long trace may leave one for every request.
    struct Overflow {
        SegmentId id{};
        std::uint32_t token = 0;
        Address address{};
        Bytes size;
    };

    /// The original misses a failed regrowth and hands out addresses counted from null, and it counts failed requests
    /// towards the next arena. Neither is modelled: after a failed regrowth there is no arena.
    void regrow() {
        Bytes demand = arena_.size;
        for (const Overflow& segment : overflow_) {
            demand += segment.size;
        }
        if (arena_.id != SegmentId::None) {
            device_.release(arena_);
        }
        // The original still holds the overflow segments here, which decides both its peak and when this fails.
        arena_ = device_.reserve(demand).value_or(Segment{});
        for (const Overflow& segment : overflow_) {
            device_.release({segment.id, segment.token, segment.address, segment.size});
        }
        overflow_.clear();
    }

    Device& device_;
    Segment arena_;
    Bytes used_;
    std::vector<Overflow> overflow_;
    std::size_t live_blocks_ = 0;
};

} // namespace

StrategyInfo bump_info() {
    return {.name = "bump",
            .models = "ruy",
            .summary = "A bump arena that is reused only when nothing is live, and then regrows to its last demand.",
            .create = create<Bump>};
}

} // namespace allocsim
