#include "strategies/registry.hpp"
#include "strategies/structures/best_fit_lists.hpp"
#include "traces/support/errors.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

class RmmPool final : public Strategy {
public:
    explicit RmmPool(const StrategyContext& context)
        : device_(context.device), queues_(context.queues), streams_(queues_.labels().size() + 1),
          chunks_(streams_.size()) {
        for (std::uint32_t index = 0; index < streams_.size(); ++index) {
            streams_[index].list = FreeList{index};
        }
        if (context.settings.is_set("max-size")) {
            ceiling_ = pool_size(context.settings, "max-size");
        }
        reserve_initial(pool_size(context.settings, "initial-size"));
    }

    [[nodiscard]] StrategyTraits traits() const override { return {.understands = Understands::StreamOrder}; }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(kGranule, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        // A size that would wrap becomes one that nothing can serve.
        const Bytes size = round_up(request.size, kGranule).value_or(Bytes{kMaxUint64});
        Chunk block = take_block(use(request.queue), size);
        if (block == Chunk::None) [[unlikely]] {
            block = take_from_others(request.queue, size);
            if (block == Chunk::None) {
                return grow(request.queue, size);
            }
        }
        return chunks_.placement(block);
    }

    void free(Handle handle, QueueId queue, Frontier after) override {
        Stream& stream = use(queue);
        chunks_.free(Chunk{handle.token}, stream.list);
        for (const FrontierEntry entry : after) {
            if (queues_.timelines().is_on(entry, queue)) {
                FrontierEntry& event = stream.events[entry.queue == queue ? 0 : 1];
                event = {entry.queue, std::max(event.value, entry.value)};
            }
        }
    }

private:
    static constexpr Bytes kGranule = 256_B;

    struct Stream {
        FreeList list{};
        bool is_used = false;
        /// The most that its frees named: on its own timeline, and on that of its retire lag.
        std::array<FrontierEntry, 2> events{};
        /// The queues whose ranges have come into its list. Waits are not transitive, so a taker needs them too.
        std::set<QueueId> absorbed;
        /// The latest search that waited for it.
        std::uint64_t awaited_in = 0;
    };

    static Bytes pool_size(const Settings& settings, std::string_view name) {
        const Bytes size = settings.size(name);
        if (!is_multiple(size, kGranule)) {
            throw InputError(fmt::format("rmm-pool parameter {}: {} is not a multiple of {}; try {}", name, raw(size),
                                         raw(kGranule), raw(round_down(size, kGranule))));
        }
        return size;
    }

    void reserve_initial(Bytes size) {
        if (ceiling_ && size > *ceiling_) {
            throw InputError(fmt::format("rmm-pool parameter initial-size: {} exceeds max-size, {}; lower it",
                                         raw(size), raw(*ceiling_)));
        }
        if (size == 0_B) {
            return;
        }
        const std::optional<Segment> segment = device_.reserve(size);
        if (!segment) {
            throw InputError(fmt::format(
                "rmm-pool parameter initial-size: {} exceeds the capacity; lower it or raise --capacity", raw(size)));
        }
        held_ = size;
        // The last of `streams_` stands for the default stream if the trace never names it.
        const std::span<const std::uint64_t> labels = queues_.labels();
        const QueueId default_stream{static_cast<std::uint32_t>(std::ranges::find(labels, 0U) - labels.begin())};
        chunks_.free(chunks_.add_segment(*segment), use(default_stream).list);
    }

    Stream& use(QueueId queue) {
        Stream& stream = streams_[raw(queue)];
        if (!stream.is_used) [[unlikely]] {
            stream.is_used = true;
            by_first_use_.push_back(queue);
        }
        return stream;
    }

    /// The rest of the range stays in the list.
    Chunk take_block(const Stream& owner, Bytes size) {
        const Chunk chunk = chunks_.take(owner.list, size);
        if (chunk != Chunk::None) {
            chunks_.trim(chunk, size, owner.list);
        }
        return chunk;
    }

    /// Borrows from the first list that has a fit; failing that, absorbs one list after another until ranges join
    /// into one.
    Chunk take_from_others(QueueId queue, Bytes size) {
        ++searches_;
        for (const QueueId lender : by_first_use_) {
            const Chunk block = lender != queue ? take_block(streams_[raw(lender)], size) : Chunk::None;
            if (block != Chunk::None) {
                wait_for_lender(queue, lender);
                return block;
            }
        }
        for (const QueueId lender : by_first_use_) {
            if (lender == queue) {
                continue;
            }
            wait_for_lender(queue, lender);
            absorb(streams_[raw(queue)], lender);
            if (const Chunk block = take_block(streams_[raw(queue)], size); block != Chunk::None) {
                return block;
            }
        }
        return Chunk::None;
    }

    void absorb(Stream& taker, QueueId lender) {
        Stream& giver = streams_[raw(lender)];
        if (chunks_.count(giver.list) == 0) {
            return;
        }
        taker.absorbed.insert(lender);
        taker.absorbed.insert(giver.absorbed.begin(), giver.absorbed.end());
        // The result is the same either way round, so move the shorter list.
        if (chunks_.count(giver.list) > chunks_.count(taker.list)) {
            std::swap(giver.list, taker.list);
        }
        chunks_.move_all(giver.list, taker.list);
    }

    void wait_for_lender(QueueId queue, QueueId lender) {
        wait_for(queue, lender);
        for (const QueueId source : streams_[raw(lender)].absorbed) {
            wait_for(queue, source);
        }
    }

    void wait_for(QueueId queue, QueueId other) {
        Stream& stream = streams_[raw(other)];
        if (other == queue || std::exchange(stream.awaited_in, searches_) == searches_) {
            return;
        }
        for (const FrontierEntry event : stream.events) {
            if (event.value > QueueValue{}) {
                queues_.impose_wait(queue, event);
            }
        }
    }

    Placement grow(QueueId queue, Bytes size) {
        Bytes wanted = held_;
        if (ceiling_) {
            // Rounded up, as in the original, which can so pass its ceiling by up to 255 bytes.
            Bytes left = saturating_sub(*ceiling_, held_);
            left += padding_for(left, kGranule);
            if (size > left) {
                return Placement::refused(*ceiling_ < device_.capacity() ? Status::OverLimit : Status::OutOfMemory);
            }
            wanted = Bytes{raw(left) / 2};
        }
        std::optional<Segment> segment = device_.reserve(std::max(size, wanted));
        while (!segment && wanted > size) {
            wanted = Bytes{raw(wanted) / 2};
            segment = device_.reserve(std::max(size, wanted));
        }
        if (!segment) {
            return Placement::refused(Status::OutOfMemory);
        }
        held_ += segment->size;
        const Chunk block = chunks_.add_segment(*segment);
        chunks_.trim(block, size, streams_[raw(queue)].list);
        return chunks_.placement(block);
    }

    Device& device_;
    Queues& queues_;
    std::optional<Bytes> ceiling_;
    Bytes held_;
    /// By queue.
    std::vector<Stream> streams_;
    std::vector<QueueId> by_first_use_;
    BestFitLists chunks_;
    std::uint64_t searches_ = 0;
};

} // namespace

StrategyInfo rmm_pool_info() {
    return {.name = "rmm-pool",
            .models = "RAPIDS RMM",
            .summary = "Best fit in a free list for each queue, which borrows from the others before it grows.",
            .parameters = {{.name = "initial-size",
                            .default_value = "0",
                            .help = "bytes to take at the start; a multiple of 256",
                            .tunable = true},
                           {.name = "max-size",
                            .default_value = "none",
                            .help = "ceiling on the pool; a multiple of 256",
                            .unset = "none",
                            .tunable = true}},
            .create = create<RmmPool>};
}

} // namespace allocsim
