#include "strategies/models/registry.hpp"
#include "traces/base/containers/int_map.hpp"

namespace allocsim {
namespace {

class SizeCache final : public Strategy {
public:
    explicit SizeCache(const StrategyContext& context)
        : device_(context.device), header_(context.settings.size("alignment")) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    /// A size that would wrap with its header is out of memory here. The original grants it.
    Placement allocate(const Request& request) override {
        if (!is_multiple(header_, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const auto [known, is_new] = queue_of_size_.emplace(raw(request.size));
        if (is_new) {
            *known = static_cast<std::uint32_t>(queues_.size());
            queues_.emplace_back();
        }
        IdleQueue& idle = queues_[*known];
        SegmentId segment = idle.oldest;
        if (segment != SegmentId::None) {
            idle.oldest = next_idle_[raw(segment)];
        } else if (segment = reserve(request.size); segment == SegmentId::None) {
            return Placement::refused(Status::OutOfMemory);
        }
        return {Offset{} + header_, request.size, {segment, *known}};
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        IdleQueue& idle = queues_[handle.token];
        (idle.oldest == SegmentId::None ? idle.oldest : next_idle_[raw(idle.newest)]) = handle.segment;
        idle.newest = handle.segment;
        next_idle_[raw(handle.segment)] = SegmentId::None;
    }

private:
    struct IdleQueue {
        SegmentId oldest = SegmentId::None;
        SegmentId newest = SegmentId::None;
    };

    SegmentId reserve(Bytes size) {
        const std::optional<Bytes> with_header = checked_add(size, header_);
        const std::optional<Segment> segment = with_header ? device_.reserve(*with_header) : std::nullopt;
        if (!segment) {
            return SegmentId::None;
        }
        next_idle_.resize(raw(segment->id) + 1);
        return segment->id;
    }

    Device& device_;
    Bytes header_;
    IntMap<std::uint32_t> queue_of_size_;
    std::vector<IdleQueue> queues_;
    /// By segment: the next in its idle queue.
    std::vector<SegmentId> next_idle_;
};

} // namespace

StrategyInfo size_cache_info() {
    return {.name = "size-cache",
            .models = "ideep",
            .summary = "One segment for each block, cached by exact size and never given back.",
            .parameters = {{.name = "alignment",
                            .default_value = "4096",
                            .help = "alignment of each block, and the size of the header before it",
                            .min = 16,
                            .power_of_two = true,
                            .tunable = true,
                            .fuzzable = true}},
            .create = create<SizeCache>};
}

} // namespace allocsim
