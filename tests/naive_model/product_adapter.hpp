#pragma once

#include "tests/naive_model/allocator.hpp"

namespace allocsim::test::model {

/// Runs one of the model's allocators under the product's engine and device. It passes no frontiers on.
class ProductAdapter final : public Strategy, private Host {
public:
    ProductAdapter(const StrategyContext& context, const std::function<std::unique_ptr<Allocator>(Host&)>& create)
        : device_(context.device), queues_(context.queues) {
        // The allocator calls back as it starts, so every other member has to be ready.
        allocator_ = create(*this);
    }

    [[nodiscard]] StrategyTraits traits() const override { return allocator_->traits(); }

    Placement allocate(const Request& request) override {
        const auto [status, span] = allocator_->allocate(raw(request.size), raw(request.align), raw(request.queue));
        if (status != Status::Ok) {
            return Placement::refused(status);
        }
        blocks_.push_back(span);
        return {Offset{span.offset}, Bytes{span.length}, {SegmentId{narrow(span.segment)}, narrow(blocks_.size() - 1)}};
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        allocator_->free(blocks_.at(handle.token), {});
    }

    void trim() override { allocator_->trim(); }

private:
    static std::uint32_t narrow(Number number) { return static_cast<std::uint32_t>(number); }

    [[nodiscard]] Number capacity() const override { return raw(device_.capacity()); }
    [[nodiscard]] Number page_size() const override { return raw(device_.page_size()); }

    std::optional<Number> reserve(Number size) override { return keep(device_.reserve(Bytes{size})); }
    Number reserve_addresses(Number size) override { return keep(device_.reserve_addresses(Bytes{size})).value(); }
    void release(Number segment) override { device_.release(segments_.at(segment)); }

    bool map(Span pages) override {
        return device_.map(segments_.at(pages.segment), Offset{pages.offset}, Bytes{pages.length});
    }

    void unmap(Span pages) override {
        device_.unmap(segments_.at(pages.segment), Offset{pages.offset}, Bytes{pages.length});
    }

    void impose_wait(Number queue, Point point) override {
        queues_.impose_wait(QueueId{narrow(queue)}, {QueueId{narrow(point.timeline)}, QueueValue{point.value}});
    }

    std::optional<Number> keep(const std::optional<Segment>& segment) {
        if (!segment) {
            return std::nullopt;
        }
        segments_.push_back(*segment);
        return raw(segment->id);
    }

    Device& device_;
    Queues& queues_;
    std::vector<Segment> segments_;
    std::vector<Span> blocks_;
    std::unique_ptr<Allocator> allocator_;
};

} // namespace allocsim::test::model
