#include "strategies/models/registry.hpp"
#include "strategies/structures/pool.hpp"

namespace allocsim {
namespace {

class Direct final : public Strategy {
public:
    explicit Direct(const StrategyContext& context) : device_(context.device) {}

    [[nodiscard]] StrategyTraits traits() const override { return {.recovers = true}; }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B) {
            return Placement::refused(Status::Rejected);
        }
        const std::optional<Segment> segment = device_.reserve(request.size);
        if (!segment) {
            return Placement::refused(Status::OutOfMemory);
        }
        return {Offset{}, request.size, {segment->id, segments_.add(*segment)}};
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        device_.release(segments_.remove(handle.token));
    }

private:
    Device& device_;
    Pool<Segment> segments_;
};

} // namespace

StrategyInfo direct_info() {
    return {.name = "direct",
            .summary = "One driver call for each request and each free.",
            .is_ranked = false,
            .create = create<Direct>};
}

} // namespace allocsim
