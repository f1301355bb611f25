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
        if (raw(queue) >= rows_.size()) [[unlikely]] {
            rows_.resize(std::size_t{raw(queue)} + 1);
        }
        std::vector<QueueValue>& dense = rows_[raw(queue)].dense;
        QueueValue& waited = dense.empty() ? sparse_cell(queue, awaited.queue) : dense[raw(awaited.queue)];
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
    /// What one queue has waited for. It starts in `sparse_`, since a table of all pairs may not fit in memory.
    struct Row {
        std::size_t sparse_cells = 0;
        /// By queue. Empty until it is no larger than the row's cells in `sparse_`.
        std::vector<QueueValue> dense;
    };

    /// A cell of an `IntMap` takes about as much memory as this many values.
    static constexpr std::size_t kValuesInCell = 8;

    static std::uint64_t pair_key(QueueId queue, QueueId on) { return (std::uint64_t{raw(queue)} << 32U) | raw(on); }

    QueueValue& sparse_cell(QueueId queue, QueueId on) {
        Row& row = rows_[raw(queue)];
        const auto [cell, is_new] = sparse_.emplace(pair_key(queue, on));
        if (!is_new || ++row.sparse_cells * kValuesInCell < size()) {
            return *cell;
        }
        row.dense.resize(size());
        for (std::uint32_t other = 0; other < size(); ++other) {
            row.dense[other] = sparse_.take(pair_key(queue, QueueId{other})).value_or(QueueValue{});
        }
        return row.dense[raw(on)];
    }

    [[nodiscard]] bool has_waited(QueueId queue, FrontierEntry entry) const {
        if (raw(queue) < rows_.size() && !rows_[raw(queue)].dense.empty()) {
            return rows_[raw(queue)].dense[raw(entry.queue)] >= entry.value;
        }
        const QueueValue* waited = sparse_.find(pair_key(queue, entry.queue));
        return waited != nullptr && *waited >= entry.value;
    }

    std::vector<QueueValue> signalled_;
    /// By queue, as far as any has waited.
    std::vector<Row> rows_;
    IntMap<QueueValue> sparse_;
};

} // namespace allocsim
