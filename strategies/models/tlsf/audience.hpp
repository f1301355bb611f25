#pragma once

#include "traces/model/timelines.hpp"

#include <bitset>
#include <memory>

namespace allocsim::tlsf {

/// The queues that may use some free blocks. With more than `kDistinctQueues` it can include others too.
/// The usual ones are simple, and take no memory of their own.
class Audience {
public:
    static constexpr std::size_t kDistinctQueues = 1024;

    /// Nobody.
    Audience() = default;
    static Audience everyone() { return {Kind::Everyone, {}}; }
    static Audience only(QueueId queue) { return {Kind::Queue, {queue, QueueValue{}}}; }
    /// Those for which the entry is safe, now or later.
    static Audience past(FrontierEntry gate) { return {Kind::Gate, gate}; }

    [[nodiscard]] bool includes(QueueId queue, const Timelines& timelines) const;
    /// Returns whether that was news.
    bool add(const Audience& other);
    void clear() { kind_ = Kind::Nobody; }

private:
    enum class Kind : std::uint8_t { Nobody, Queue, Gate, Crowd, Everyone };

    struct Crowd {
        std::bitset<kDistinctQueues> queues;
        /// Sorted by timeline, with the lowest value of each.
        std::vector<FrontierEntry> gates;

        bool add(Kind kind, FrontierEntry entry);
        bool add(const Crowd& other);
    };

    Audience(Kind kind, FrontierEntry entry) : value_(entry.value), queue_(entry.queue), kind_(kind) {}

    [[nodiscard]] FrontierEntry entry() const { return {queue_, value_}; }
    Crowd& as_crowd();

    QueueValue value_{};
    QueueId queue_{};
    Kind kind_ = Kind::Nobody;
    /// Kept for its storage when the kind changes.
    std::unique_ptr<Crowd> crowd_;
};

} // namespace allocsim::tlsf
