#include "sim/hardware/heaps/streams.hpp"

namespace allocsim {

Stream& Streams::of(QueueId queue) {
    Lane& lane = lanes_[raw(owner_of(queue))];
    if (!lane.stream) {
        lane.stream = driver_.make_stream();
        ++made_;
    }
    return *lane.stream;
}

StreamPoint Streams::count_work(QueueId owner) {
    Lane& lane = lanes_[raw(owner)];
    if (!std::exchange(lane.is_listed, true)) {
        listed_.push_back(owner);
    }
    return {owner, ++lane.submitted};
}

std::uint64_t& Streams::followed(QueueId queue, QueueId other) {
    return followed_[(std::uint64_t{raw(owner_of(queue))} << 32U) | raw(owner_of(other))];
}

void Streams::follow(QueueId queue, QueueId other) {
    if (owner_of(queue) != owner_of(other)) {
        submit(queue, [&](Stream& stream) { stream.follow(of(other)); });
        followed(queue, other) = lanes_[raw(owner_of(other))].submitted;
    }
}

void Streams::order(QueueId queue, StreamPoint point) {
    if (owner_of(queue) != point.queue && lanes_[raw(point.queue)].finished < point.ordinal &&
        followed(queue, point.queue) < point.ordinal) {
        follow(queue, point.queue);
    }
}

void Streams::finish(QueueId queue) {
    of(queue).finish();
    Lane& lane = lanes_[raw(owner_of(queue))];
    lane.finished = lane.submitted;
}

void Streams::finish_all() {
    for (; !listed_.empty(); listed_.pop_back()) {
        Lane& lane = lanes_[raw(listed_.back())];
        if (lane.finished < lane.submitted) {
            finish(listed_.back());
        }
        lane.is_listed = false;
    }
}

} // namespace allocsim
