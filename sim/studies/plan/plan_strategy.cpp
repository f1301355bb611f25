#include "sim/studies/plan/plan_strategy.hpp"

#include "sim/analysis/run_analysis.hpp"
#include "sim/engine/engine.hpp"
#include "sim/studies/shared/fixed_offsets.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Just the one segment, since a plan may be higher than the model device is large.
class PlanDevice final : public Device {
public:
    explicit PlanDevice(Bytes height) : height_(height) {}

    [[nodiscard]] Bytes capacity() const override { return height_; }
    [[nodiscard]] Bytes page_size() const override { return 1_B; }

    std::optional<Segment> reserve(Bytes size) override { return Segment{.id = SegmentId{0}, .size = size}; }
    std::optional<Segment> reserve_addresses(Bytes /*size*/) override { return std::nullopt; }
    void release(const Segment& /*segment*/) override {}
    bool map(const Segment& /*segment*/, Offset /*offset*/, Bytes /*size*/) override { return false; }
    void unmap(const Segment& /*segment*/, Offset /*offset*/, Bytes /*size*/) override {}

private:
    Bytes height_;
};

} // namespace

StrategyChoice plan_strategy(std::vector<Offset> offsets, Bytes height) {
    return fixed_offsets(kPlanName, std::move(offsets), height);
}

void verify_plan(const Trace& trace, std::vector<Offset> offsets, Bytes height) {
    PlanDevice device(height);
    RunAnalysis analysis(trace, Verify::Yes);
    const std::array<RunObserver*, 1> observers{&analysis};
    run_engine(trace, plan_strategy(std::move(offsets), height), device, {}, observers);
    const Violation* violation = analysis.first_violation();
    if (violation != nullptr || analysis.metrics().failed_requests() > 0) {
        throw std::logic_error(fmt::format(
            "the verifier refuses the plan ({}); this is a fault of allocsim, so please report it with the trace",
            violation != nullptr
                ? fmt::format("{} at event {}", kViolationNames.at(raw(violation->kind)), violation->event)
                : "a request fails"));
    }
}

} // namespace allocsim
