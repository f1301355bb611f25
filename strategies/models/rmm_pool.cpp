#include "strategies/models/registry.hpp"
#include "strategies/structures/best_fit_lists.hpp"
#include "strategies/structures/small_set.hpp"
#include "traces/base/errors.hpp"

#include <fmt/format.h>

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
                busy_.add(stream.rank);
            }
        }
    }

private:
    static constexpr Bytes kGranule = 256_B;

    using Rank = std::uint32_t;
    static constexpr Rank kUnused = std::numeric_limits<Rank>::max();

    struct Stream {
        FreeList list{};
        /// Its place in the order of first use. The original goes by event handles, which a trace lacks.
        Rank rank = kUnused;
        /// Its list may have changed since `stocks_` was brought up to date.
        bool is_changed = false;
        /// The most that its frees named: on its own timeline, and on that of its retire lag.
        std::array<FrontierEntry, 2> events{};
        /// The ranks of the queues whose ranges have come into its list. Waits are not transitive, so a taker needs
        /// them too.
        SmallSet absorbed;
    };

    struct Stock {
        /// The longest range in the queue's list.
        Bytes weight;
        QueueId queue{};
    };
    using Stocks = SortedMap<Rank, Stock>;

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

    /// Comes before every change to the queue's list.
    Stream& use(QueueId queue) {
        Stream& stream = streams_[raw(queue)];
        if (!stream.is_changed) [[unlikely]] {
            stream.is_changed = true;
            changed_.push_back(queue);
            if (stream.rank == kUnused) {
                stream.rank = static_cast<Rank>(by_rank_.size());
                by_rank_.push_back(queue);
                stocks_.insert(stream.rank, {0_B, queue});
            }
        }
        return stream;
    }

    void take_stock() {
        for (const QueueId queue : changed_) {
            Stream& stream = streams_[raw(queue)];
            stream.is_changed = false;
            stocks_.erase(stream.rank);
            stocks_.insert(stream.rank, {chunks_.longest(stream.list), queue});
        }
        changed_.clear();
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
        take_stock();
        Stream& taker = use(queue);
        if (const auto stock = stocks_.first_at_least(size)) {
            wait_for_lenders(queue, stock.key(), stock.key());
            return take_block(use(stock.value().queue), size);
        }
        for (auto stock = stocks_.first_at_least(1_B); stock; stock = Stocks::next_at_least(stock, 1_B)) {
            if (stock.value().queue == queue) {
                continue;
            }
            absorb(taker, use(stock.value().queue));
            if (const Chunk block = take_block(taker, size); block != Chunk::None) {
                wait_for_lenders(queue, 0, stock.key());
                return block;
            }
        }
        wait_for(queue, busy_);
        return Chunk::None;
    }

    void absorb(Stream& taker, Stream& giver) {
        taker.absorbed.add(giver.rank);
        taker.absorbed.add(giver.absorbed);
        // The result is the same either way round, so move the shorter list.
        if (chunks_.count(giver.list) > chunks_.count(taker.list)) {
            std::swap(giver.list, taker.list);
        }
        chunks_.move_all(giver.list, taker.list);
    }

    /// Both ranks are included.
    void wait_for_lenders(QueueId queue, Rank first, Rank last) {
        if (busy_.empty()) {
            return;
        }
        lenders_.clear();
        for (Rank rank = first; rank <= last; ++rank) {
            if (by_rank_[rank] != queue) {
                lenders_.add(rank);
                lenders_.add(streams_[raw(by_rank_[rank])].absorbed);
            }
        }
        wait_for(queue, lenders_);
    }

    void wait_for(QueueId queue, const SmallSet& ranks) {
        ranks.visit_shared(busy_, [&](std::size_t rank) {
            for (const FrontierEntry event : streams_[raw(by_rank_[rank])].events) {
                if (by_rank_[rank] != queue && event.value > QueueValue{}) {
                    queues_.impose_wait(queue, event);
                }
            }
        });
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
    std::vector<QueueId> by_rank_;
    BestFitLists chunks_;
    Stocks stocks_;
    std::vector<QueueId> changed_;
    /// The ranks of the queues whose frees have named an event.
    SmallSet busy_;
    /// Kept for its storage.
    SmallSet lenders_;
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
            .create = create<RmmPool>,
            .ceiling = [](const Settings& settings, Bytes /*capacity*/) { return ceiling_in(settings, "max-size"); },
            .breaks_ties_by_address = true};
}

} // namespace allocsim
