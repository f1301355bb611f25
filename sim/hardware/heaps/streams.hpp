#pragma once

#include "sim/hardware/heaps/driver.hpp"
#include "traces/base/containers/int_map.hpp"

namespace allocsim {

/// The place of one piece of work in its stream, counted from 1.
struct StreamPoint {
    QueueId queue{};
    std::uint64_t ordinal = 0;
};

/// A stream for each queue of a trace, made when first used. It knows what is done, and so orders no more than needed.
class Streams {
public:
    Streams(Driver& driver, std::size_t queue_count) : driver_(driver), lanes_(queue_count) {}

    /// A queue's lag twin runs on the queue's own stream.
    [[nodiscard]] QueueId owner_of(QueueId queue) const {
        return QueueId{static_cast<std::uint32_t>(raw(queue) % lanes_.size())};
    }
    [[nodiscard]] std::size_t count() const { return made_; }
    Stream& of(QueueId queue);

    /// Calls `enqueue(stream)`.
    template <class Enqueue>
    StreamPoint submit(QueueId queue, Enqueue enqueue) {
        Stream& stream = of(queue);
        const StreamPoint point = count_work(owner_of(queue));
        enqueue(stream);
        return point;
    }

    /// Later work on the queue follows all that `other` has been given.
    void follow(QueueId queue, QueueId other);
    /// Later work on the queue follows that point, by an event unless it does already.
    void order(QueueId queue, StreamPoint point);
    void finish(QueueId queue);
    void finish_all();

private:
    struct Lane {
        std::unique_ptr<Stream> stream;
        std::uint64_t submitted = 0;
        std::uint64_t finished = 0;
        bool is_listed = false;
    };

    StreamPoint count_work(QueueId owner);
    std::uint64_t& followed(QueueId queue, QueueId other);

    Driver& driver_;
    std::vector<Lane> lanes_;
    /// Those that may have unfinished work.
    std::vector<QueueId> listed_;
    IntMap<std::uint64_t> followed_;
    std::size_t made_ = 0;
};

} // namespace allocsim
