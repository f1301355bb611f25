#include "traces/formats/snapshot/history_writer.hpp"

#include <algorithm>

namespace allocsim::snapshot {
namespace {

/// The frees that waited for another stream. A snapshot does not name that stream, so they wait on made-up queues.
class Waits {
public:
    explicit Waits(DeviceState& device) : builder_(device.builder) {
        const std::span<const HistoryEvent> history = device.history;
        // The positions of the pending frees, by address.
        std::map<Address, std::size_t> pending;
        for (std::size_t index = 0; index < history.size(); ++index) {
            const HistoryEvent& event = history[index];
            if (event.action == Action::FreeRequested && !completes_at_once(history.subspan(index))) {
                pending[event.range.address] = index;
                values_[index] = QueueValue{};
            } else if (event.action == Action::FreeCompleted) {
                if (const auto free = pending.extract(event.range.address)) {
                    values_[free.mapped()] = QueueValue{++completed_};
                }
            }
        }
        for (const Memory& memory : device.memory) {
            streams_.insert(builder_.label_of(memory.queue));
        }
        for (const HistoryEvent& event : values_.empty() ? history.first(0) : history) {
            streams_.insert(event.action != Action::Other ? builder_.label_of(event.queue) : 0);
        }
    }

    /// What the free that is asked for at that position waits for, if it does. Positions must rise.
    std::optional<FrontierEntry> of_free(std::size_t index) {
        const auto found = values_.find(index);
        if (found == values_.end()) {
            return std::nullopt;
        }
        const QueueValue value = found->second != QueueValue{} ? found->second : QueueValue{completed_ + ++unfinished_};
        // A stream finishes its work in order, so a free that overtakes another waited for a different one.
        auto queue = std::ranges::find_if(last_, [&](FrontierEntry last) { return last.value < value; });
        if (queue == last_.end() && last_.size() < kMostMadeUp) {
            queue = last_.emplace(queue, new_queue(), value);
        }
        queue = std::min(queue, last_.end() - 1);
        queue->value = std::max(queue->value, value);
        return FrontierEntry{queue->queue, value};
    }

    /// Ends those that never completed, so that a what-if which runs out of room can wait for them.
    void finish() {
        for (const FrontierEntry last : last_) {
            if (raw(last.value) > completed_) {
                builder_.signal(last.queue, last.value);
            }
        }
    }

private:
    static constexpr std::size_t kMostMadeUp = 8;

    static bool completes_at_once(std::span<const HistoryEvent> from_free) {
        return from_free.size() > 1 && from_free[1].action == Action::FreeCompleted && !from_free[1].is_in_flush &&
               from_free[1].range.address == from_free[0].range.address;
    }

    QueueId new_queue() {
        // Round, and above every real handle.
        std::uint64_t label = 1'000'000'000'000'000'000;
        while (!streams_.insert(label).second) {
            ++label;
        }
        return builder_.queue(label);
    }

    TraceBuilder& builder_;
    /// By the free's position: its place in the order of completion, from 1; 0 if it never completes.
    std::map<std::size_t, QueueValue> values_;
    std::uint64_t completed_ = 0;
    std::uint64_t unfinished_ = 0;
    /// The highest value that each made-up queue has been given.
    std::vector<FrontierEntry> last_;
    std::set<std::uint64_t> streams_;
};

class HistoryWriter {
public:
    HistoryWriter(DeviceState& device, bool has_driver_calls)
        : device_(device), builder_(device.builder), waits_(device), has_driver_calls_(has_driver_calls) {}

    void add_alloc(const NewBlock& block) {
        const Slot slot = builder_.alloc(block);
        if (block.address) {
            live_[raw(*block.address)] = slot;
        }
    }

    void add_history() {
        const std::span<const HistoryEvent> history = device_.history;
        const auto first =
            std::ranges::find_if(history, [](const HistoryEvent& event) { return event.time > Nanos{}; });
        origin_ = first != history.end() ? first->time : Nanos{kMaxUint64};
        for (std::size_t index = 0; index < history.size(); ++index) {
            const HistoryEvent& event = history[index];
            mark_until(event.time);
            builder_.advance_to(saturating_sub(event.time, origin_));
            if (event.action == Action::Alloc || event.action == Action::Oom) {
                add_request(event);
            } else if (event.action == Action::FreeRequested) {
                add_waiting_free(event, waits_.of_free(index));
            } else if (event.action == Action::FreeCompleted) {
                add_completion(event);
            } else if (event.is_growth()) {
                add_call(event, event.action == Action::SegmentMap ? DriverCall::Map : DriverCall::Reserve);
            } else if (event.is_release()) {
                add_release(index);
            }
        }
        mark_until(Nanos{kMaxUint64});
        waits_.finish();
    }

private:
    void add_request(const HistoryEvent& event) {
        const Label label = device_.labels[event.label];
        const bool failed = event.action == Action::Oom;
        add_alloc({.name = {.value = ++requests_},
                   .size = event.range.size,
                   .queue = event.queue,
                   .detail = {.tag = label.tag, .pool = event.pool, .stack = label.stack, .category = label.category},
                   .address = failed ? std::nullopt : std::optional{event.range.address},
                   .failed = failed});
        is_flushing_ = false;
    }

    void add_free(const HistoryEvent& event, Frontier after) {
        if (const std::optional<Slot> slot = live_.take(raw(event.range.address))) {
            builder_.free(*slot, builder_.queue_of(*slot), after);
        }
    }

    void add_waiting_free(const HistoryEvent& event, std::optional<FrontierEntry> awaited) {
        if (awaited) {
            add_free(event, {&*awaited, 1});
            pending_[raw(event.range.address)] = *awaited;
        }
    }

    void add_completion(const HistoryEvent& event) {
        is_flushing_ = is_flushing_ || event.is_in_flush;
        if (const std::optional<FrontierEntry> awaited = pending_.take(raw(event.range.address))) {
            builder_.signal(awaited->queue, awaited->value, is_flushing_);
        } else {
            add_free(event, {});
        }
    }

    void add_call(const HistoryEvent& event, DriverCall call) {
        if (has_driver_calls_) {
            builder_.driver_call(call, event.range.address, event.range.size, event.queue);
        }
    }

    /// A trim follows its releases, as an alloc follows its growth.
    void add_release(std::size_t index) {
        const HistoryEvent& event = device_.history[index];
        add_call(event, event.action == Action::SegmentUnmap ? DriverCall::Unmap : DriverCall::Release);
        const bool ends_pool = event.ends_run || device_.history[index + 1].pool != event.pool;
        if (ends_pool && event.is_of_ownerless_pool) {
            builder_.disown(event.pool);
        }
        if (ends_pool && event.releaser == Releaser::Pool) {
            builder_.trim(event.pool);
        } else if (event.ends_run && event.releaser == Releaser::Program) {
            builder_.trim();
        }
    }

    void mark_until(Nanos time) {
        for (; marks_ < device_.annotations.size() && device_.annotations[marks_].time <= time; ++marks_) {
            builder_.advance_to(saturating_sub(device_.annotations[marks_].time, origin_));
            builder_.mark(device_.annotations[marks_].name);
        }
    }

    const DeviceState& device_;
    TraceBuilder& builder_;
    Waits waits_;
    bool has_driver_calls_;
    // By address.
    IntMap<Slot> live_;
    IntMap<FrontierEntry> pending_;
    /// The coming request has begun to wait for pending frees.
    bool is_flushing_ = false;
    Nanos origin_;
    std::size_t marks_ = 0;
    std::uint64_t requests_ = 0;
};

} // namespace

void write_history(DeviceState& device, const Rewound& rewound) {
    std::ranges::stable_sort(device.annotations, {}, &Annotation::time);
    HistoryWriter writer(device, rewound.start.has_value());
    for (const NewBlock& block : rewound.allocs) {
        writer.add_alloc(block);
    }
    writer.add_history();
}

} // namespace allocsim::snapshot
