#include "sim/studies/shared/fixed_offsets.hpp"

namespace allocsim {
namespace {

class OffsetFollower final : public Strategy {
public:
    OffsetFollower(Device& device, std::span<const Offset> offsets, Bytes height)
        : offsets_(offsets), segment_(height > 0_B ? device.reserve(height) : std::nullopt) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Placement allocate(const Request& request) override {
        if (!segment_) {
            return Placement::refused(request.size == 0_B ? Status::Rejected : Status::OutOfMemory);
        }
        if (next_ == offsets_.size()) {
            return Placement::refused(Status::Rejected);
        }
        const Offset offset = offsets_[next_++];
        // An empty block takes no room, so its fixed offset may lie above the height.
        return {request.size == 0_B ? Offset{} : offset, request.size, {segment_->id}};
    }

    void free(Handle /*handle*/, QueueId /*queue*/, Frontier /*after*/) override {}

private:
    std::span<const Offset> offsets_;
    std::optional<Segment> segment_;
    std::size_t next_ = 0;
};

} // namespace

StrategyChoice fixed_offsets(std::string_view name, std::vector<Offset> offsets, Bytes height) {
    auto create = [offsets = std::move(offsets), height](const StrategyContext& context) {
        return std::make_unique<OffsetFollower>(context.device, offsets, height);
    };
    StrategyInfo info{.name = name,
                      .summary = "Offsets that were chosen with all lifetimes known.",
                      .is_ranked = false,
                      .create = std::move(create)};
    return {std::make_shared<const StrategyInfo>(std::move(info)), name};
}

std::optional<StrategyChoice> compiled_layout(const Trace& trace) {
    const std::optional<ProgramFacts>& program = trace.header.facts.program;
    if (!program || trace.addresses.size() != trace.name_values.size()) {
        return std::nullopt;
    }
    std::vector<Offset> offsets;
    std::ranges::transform(trace.addresses, std::back_inserter(offsets), [](Address at) { return Offset{raw(at)}; });
    return fixed_offsets(kCompiledLayoutName, std::move(offsets), program->heap_size);
}

} // namespace allocsim
