#include "strategies/models/tlsf/audience.hpp"

namespace allocsim::tlsf {

bool Audience::includes(QueueId queue, const Timelines& timelines) const {
    const auto is_open = [&](const FrontierEntry& gate) { return timelines.is_safe({&gate, 1}, queue); };
    switch (kind_) {
    case Kind::Queue:
        return queue == queue_;
    case Kind::Gate:
        return is_open(entry());
    case Kind::Crowd:
        return crowd_->queues[raw(queue) % kDistinctQueues] || std::ranges::any_of(crowd_->gates, is_open);
    default:
        return kind_ == Kind::Everyone;
    }
}

bool Audience::add(const Audience& other) {
    if (kind_ == Kind::Everyone || other.kind_ == Kind::Nobody) {
        return false;
    }
    if (other.kind_ == Kind::Crowd) {
        return as_crowd().add(*other.crowd_);
    }
    const bool is_alike = kind_ == other.kind_ && queue_ == other.queue_;
    if (is_alike && value_ <= other.value_) {
        return false;
    }
    if (is_alike || kind_ == Kind::Nobody || other.kind_ == Kind::Everyone) {
        value_ = other.value_;
        queue_ = other.queue_;
        kind_ = other.kind_;
        return true;
    }
    return as_crowd().add(other.kind_, other.entry());
}

Audience::Crowd& Audience::as_crowd() {
    if (kind_ != Kind::Crowd) {
        if (!crowd_) {
            crowd_ = std::make_unique<Crowd>();
        }
        crowd_->queues.reset();
        crowd_->gates.clear();
        if (kind_ != Kind::Nobody) {
            crowd_->add(kind_, entry());
        }
        kind_ = Kind::Crowd;
    }
    return *crowd_;
}

bool Audience::Crowd::add(Kind kind, FrontierEntry entry) {
    if (kind == Kind::Queue) {
        auto bit = queues[raw(entry.queue) % kDistinctQueues];
        const bool is_new = !bit;
        bit = true;
        return is_new;
    }
    const auto at = std::ranges::lower_bound(gates, entry.queue, {}, &FrontierEntry::queue);
    if (at == gates.end() || at->queue != entry.queue) {
        gates.insert(at, entry);
        return true;
    }
    const bool is_lower = entry.value < at->value;
    at->value = std::min(at->value, entry.value);
    return is_lower;
}

bool Audience::Crowd::add(const Crowd& other) {
    const auto before = queues;
    queues |= other.queues;
    bool is_news = queues != before;
    for (const FrontierEntry gate : other.gates) {
        is_news = add(Kind::Gate, gate) || is_news;
    }
    return is_news;
}

} // namespace allocsim::tlsf
