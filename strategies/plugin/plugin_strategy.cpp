#include "strategies/plugin/plugin_strategy.hpp"

#include "strategies/plugin/host.hpp"
#include "strategies/plugin/running_plugin.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/host_shortage.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

static_assert(ALLOCSIM_REJECTED == raw(Status::Rejected) && ALLOCSIM_OVER_LIMIT == raw(Status::OverLimit) &&
              ALLOCSIM_UNDERSTANDS_FRONTIERS == raw(Understands::Frontiers));

class PluginStrategy final : public Strategy {
public:
    PluginStrategy(const allocsim_plugin& plugin, const StrategyContext& context)
        : running_(context.settings.text("path")), plugin_(plugin), host_(context, largest_capacity_of(plugin)),
          heap_(plugin.create(host_.table()), plugin.destroy) {
        host_.rethrow_fault();
        if (!heap_) {
            check_host_memory();
            throw InputError(
                fmt::format("plugin {} cannot start with these settings and a capacity of {}{}",
                            printable(context.settings.text("path")), format_size(context.device.capacity()),
                            host_.refusal().empty() ? "; change one of them" : ": " + printable(host_.refusal())));
        }
    }

    [[nodiscard]] StrategyTraits traits() const override {
        return {.understands = static_cast<Understands>(plugin_.understands),
                .is_fixed_range = (plugin_.flags & ALLOCSIM_FIXED_RANGE) != 0,
                .recovers = (plugin_.flags & ALLOCSIM_RECOVERS) != 0};
    }

    Placement allocate(const Request& request) override {
        const allocsim_request asked{raw(request.size), raw(request.align), raw(request.queue), raw(request.pool)};
        allocsim_block block{raw(SegmentId::None), 0, 0, 0};
        const std::uint32_t status = number_in(plugin_.allocate(heap_.get(), &asked, &block));
        host_.rethrow_fault();
        if (status > ALLOCSIM_REJECTED) {
            throw StrategyFault(fmt::format("its allocate returned {}, which is no allocsim_status", status));
        }
        if (status != ALLOCSIM_OK) {
            return Placement::refused(static_cast<Status>(status));
        }
        if (SegmentId{block.segment} == SegmentId::None) {
            throw StrategyFault("its allocate returned ALLOCSIM_OK without setting the block's segment");
        }
        make_room_for_record();
        const std::uint32_t token = std::exchange(spare_, static_cast<std::uint32_t>(blocks_[spare_].handle));
        blocks_[token] = block;
        return {Offset{block.offset}, Bytes{block.length}, {SegmentId{block.segment}, token}};
    }

    void free(Handle handle, QueueId queue, Frontier after) override {
        frontier_.clear();
        for (const FrontierEntry entry : after) {
            frontier_.push_back({raw(entry.value), raw(entry.queue)});
        }
        plugin_.deallocate(heap_.get(), &blocks_[handle.token], raw(queue), frontier_.data(), frontier_.size());
        blocks_[handle.token].handle = std::exchange(spare_, handle.token);
        host_.rethrow_fault();
    }

    void make_room_for_record() override {
        if (spare_ == blocks_.size()) {
            blocks_.emplace_back().handle = spare_ + 1;
        }
    }

    void drop_records() override { std::vector<allocsim_block>().swap(blocks_); }

    void trim() override {
        if (plugin_.trim != nullptr) {
            plugin_.trim(heap_.get());
            host_.rethrow_fault();
        }
    }

    [[nodiscard]] QueueId receiving_queue(Handle handle, QueueId freeing_queue) const override {
        if (plugin_.receiving_queue == nullptr) {
            return freeing_queue;
        }
        const std::uint32_t queue = plugin_.receiving_queue(heap_.get(), &blocks_[handle.token], raw(freeing_queue));
        host_.rethrow_fault();
        return host_.queue_numbered(queue);
    }

private:
    RunningPlugin running_;
    const allocsim_plugin& plugin_;
    PluginHost host_;
    std::unique_ptr<void, void (*)(void*)> heap_;
    /// By token. The spare ones are chained through their handles, so that a free never allocates.
    std::vector<allocsim_block> blocks_;
    /// The first of that chain, which ends at the number of records.
    std::uint32_t spare_ = 0;
    std::vector<allocsim_point> frontier_;
};

} // namespace

Bytes largest_capacity_of(const allocsim_plugin& plugin) {
    // The description of version 1 ends before it.
    return Bytes{plugin.version >= 2 && plugin.largest_capacity > 0 ? plugin.largest_capacity : kMaxUint64};
}

std::unique_ptr<Strategy> make_plugin_strategy(const allocsim_plugin& plugin, const StrategyContext& context) {
    return std::make_unique<PluginStrategy>(plugin, context);
}

} // namespace allocsim
