#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/model/frontier.hpp"

#include <algorithm>
#include <vector>

namespace allocsim {

/// A modelled retire lag counts on a twin of each queue, so its values never collide with recorded ones.
constexpr QueueId lag_twin(QueueId queue, std::size_t queue_count) {
    return QueueId{static_cast<std::uint32_t>(raw(queue) + queue_count)};
}

/// What each queue has signalled and waited for, and so which freed bytes are safe for it.
class Timelines {
public:
    explicit Timelines(std::size_t queue_count) : signalled_(2 * queue_count) {}

    /// The number of queue ids in use, twins included.
    [[nodiscard]] std::size_t size() const { return signalled_.size(); }

    /// Returns whether the queue advanced.
    bool signal(QueueId queue, QueueValue value) {
        QueueValue& signalled = signalled_[raw(queue)];
        const bool advances = value > signalled;
        signalled = std::max(signalled, value);
        return advances;
    }

    void wait(QueueId queue, FrontierEntry awaited) {
        QueueValue& waited = waited_[pair_key(queue, awaited.queue)];
        waited = std::max(waited, awaited.value);
    }

    [[nodiscard]] bool is_signalled(FrontierEntry entry) const { return signalled_[raw(entry.queue)] >= entry.value; }

    /// Whether later work on `queue` follows the entry just by running in order.
    [[nodiscard]] bool is_on(FrontierEntry entry, QueueId queue) const {
        return entry.queue == queue || entry.queue == lag_twin(queue, size() / 2);
    }

    [[nodiscard]] bool is_safe(Frontier frontier, QueueId queue) const {
        return std::ranges::all_of(frontier, [&](FrontierEntry entry) {
            return is_signalled(entry) || is_on(entry, queue) || has_waited(queue, entry);
        });
    }

private:
    static std::uint64_t pair_key(QueueId queue, QueueId on) { return (std::uint64_t{raw(queue)} << 32U) | raw(on); }

    [[nodiscard]] bool has_waited(QueueId queue, FrontierEntry entry) const {
        const QueueValue* waited = waited_.find(pair_key(queue, entry.queue));
        return waited != nullptr && *waited >= entry.value;
    }

    std::vector<QueueValue> signalled_;
    IntMap<QueueValue> waited_;
};

} // namespace allocsim
