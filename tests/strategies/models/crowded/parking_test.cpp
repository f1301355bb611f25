#include "strategies/models/tlsf/heap.hpp"
#include "tests/support/catch.hpp"
#include "traces/base/random.hpp"

namespace allocsim::test {
namespace {

using tlsf::Heap;

/// What a seed decides before its steps.
struct Mix {
    explicit Mix(Random& random)
        : rules{.has_clean_tail = random.below(4) != 0, .cut_loses_guard = random.below(5) == 0},
          queues(std::array<std::uint64_t, 5>{2, 4, 12, 40, 12}.at(random.below(5))),
          queue_stride(random.below(4) == 0 ? tlsf::Audience::kDistinctQueues / 4 : 1), sizes(1 + random.below(12)),
          most_entries(1 + random.below(3)), frontier_capacity(1 + random.below(4)), taint_clears(random.below(4) != 0),
          signal_odds(2 + random.below(30)), waits_per_step(random.below(4)),
          heap_size(random.below(2) == 0 ? 1_GiB : Bytes{3000 * sizes}) {}

    Heap::Rules rules;
    std::uint64_t queues;
    /// A wide one makes queues share their place in an audience.
    std::uint64_t queue_stride;
    std::uint64_t sizes;
    std::uint64_t most_entries;
    std::size_t frontier_capacity;
    bool taint_clears;
    std::uint64_t signal_odds;
    std::uint64_t waits_per_step;
    Bytes heap_size;
};

/// A heap under a seeded workload that leaves dozens of busy holes.
class Rig {
public:
    Rig(std::uint64_t seed, std::size_t patience)
        : random_(seed), mix_(random_), timelines_(mix_.queues * mix_.queue_stride), named_(timelines_.size()),
          guards_(timelines_, mix_.frontier_capacity, mix_.taint_clears), parking_(timelines_, guards_),
          heap_(mix_.heap_size, {mix_.rules.has_clean_tail, mix_.rules.cut_loses_guard, patience}, guards_, parking_) {}

    /// The offset of each request, or the heap's size for one that fails.
    std::vector<std::uint64_t> play() {
        for (int step = 0; step < 1200; ++step) {
            // Frees come in bursts, so that the busy holes are many.
            if (live_.empty() || random_.below(8) < (step % 300 < 200 ? 7U : 1U)) {
                allocate();
            } else {
                free();
            }
            advance_queues();
        }
        return offsets_;
    }

private:
    QueueId any_queue() { return QueueId{static_cast<std::uint32_t>(random_.below(mix_.queues) * mix_.queue_stride)}; }

    QueueId any_timeline() { return random_.below(16) == 0 ? lag_twin(any_queue(), named_.size() / 2) : any_queue(); }

    void allocate() {
        const Bytes length{16 * (1 + random_.below(mix_.sizes))};
        const Tile block = heap_.find(length, any_queue());
        offsets_.push_back(block != Tile::None ? raw(heap_.offset_of(block)) : raw(mix_.heap_size));
        if (block != Tile::None && random_.below(32) == 0) {
            heap_.put_back(block);
        } else if (block != Tile::None) {
            heap_.grant(block, length);
            live_.push_back(block);
        }
    }

    void free() {
        std::vector<FrontierEntry> after;
        for (auto entries = random_.below(8) == 0 ? 0 : 1 + random_.below(mix_.most_entries); entries > 0; --entries) {
            const QueueId on = any_timeline();
            after.emplace_back(on, QueueValue{named_[raw(on)] += random_.below(2)});
        }
        std::swap(live_[random_.below(live_.size())], live_.back());
        heap_.release(live_.back(), after);
        live_.pop_back();
    }

    void advance_queues() {
        if (random_.below(mix_.signal_odds) == 0) {
            const QueueId on = any_timeline();
            const FrontierEntry reached{on, QueueValue{random_.below(named_[raw(on)] + 1)}};
            if (timelines_.signal(reached.queue, reached.value)) {
                parking_.signalled(reached);
            }
        }
        for (std::uint64_t waits = random_.below(mix_.waits_per_step + 1); waits > 0; --waits) {
            const QueueId queue = any_queue();
            const QueueId on = any_queue();
            const FrontierEntry awaited{on, QueueValue{random_.below(named_[raw(on)] + 1)}};
            timelines_.wait(queue, awaited);
            parking_.waits(queue, awaited);
        }
    }

    Random random_;
    Mix mix_;
    Timelines timelines_;
    /// By timeline: the highest value that a free has named.
    std::vector<std::uint64_t> named_;
    tlsf::Guards guards_;
    tlsf::Parking parking_;
    Heap heap_;
    std::vector<Tile> live_;
    std::vector<std::uint64_t> offsets_;
};

} // namespace

TEST_CASE("a tlsf heap places the same whether it parks busy blocks at once or later or never") {
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
        INFO("seed " << seed);
        const std::vector<std::uint64_t> one_by_one = Rig(seed, kMaxUint64).play();
        const bool is_same = Rig(seed, 0).play() == one_by_one && Rig(seed, 1 + seed % 8).play() == one_by_one;
        REQUIRE(is_same);
    }
}

} // namespace allocsim::test
