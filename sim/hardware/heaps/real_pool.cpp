#include "sim/hardware/heaps/real_pool.hpp"

#include "sim/hardware/heaps/cleanup.hpp"

namespace allocsim {

RealPool::~RealPool() {
    attempt([this] { free_all(); });
}

std::optional<Address> RealPool::allocate(Bytes size, QueueId queue) {
    if (size > capacity_ - live_) {
        return std::nullopt;
    }
    // The driver lends only what it knows to be done with, and an event tells it so without making the pool shrink.
    for (const auto& [other, point] : idle_frees_) {
        streams_.order(queue, point);
    }
    if (const std::optional<Address> address = allocate_within_capacity(size, queue)) {
        return address;
    }
    // As the driver does when the device is full. The attempt has trimmed the pool.
    return allocate_within_capacity(size, queue);
}

std::optional<Address> RealPool::allocate_within_capacity(Bytes size, QueueId queue) {
    std::optional<Address> address;
    const StreamPoint made = streams_.submit(queue, [&](Stream& stream) {
        address = figures_.pool_allocs.measure([&] { return pool_->allocate(size, stream); });
    });
    if (!address) {
        ++figures_.refusals;
        trim();
        return std::nullopt;
    }
    const Blocks::iterator block = blocks_.insert_or_assign(*address, Block{size, made}).first;
    live_ += size;
    // Not every driver can bound a pool, so growth past the capacity is undone instead.
    const Bytes reserved = pool_->reserved();
    if (reserved > capacity_) {
        figures_.pool_frees.measure([&] { give_back(block, queue); });
        trim();
        return std::nullopt;
    }
    if (reserved > figures_.pool_peak) {
        figures_.pool_peak = reserved;
        figures_.free_at_peak = driver_.memory().free;
    }
    return address;
}

void RealPool::free(Address address, QueueId queue, bool is_idle) {
    const auto block = blocks_.find(address);
    if (block == blocks_.end()) {
        return; // The driver granted one address twice, which the verifier reports.
    }
    streams_.order(queue, block->second.made);
    for (const StreamPoint point : settle_(Extent::at(kPoolSegment, Offset{raw(address)}, block->second.size))) {
        streams_.order(queue, point);
    }
    StreamPoint freed;
    figures_.pool_frees.measure([&] { freed = give_back(block, queue); });
    if (is_idle) {
        idle_frees_[queue] = freed;
    }
}

StreamPoint RealPool::give_back(Blocks::iterator block, QueueId queue) {
    const StreamPoint point = streams_.submit(queue, [&](Stream& stream) { pool_->free(block->first, stream); });
    live_ -= block->second.size;
    blocks_.erase(block);
    return point;
}

void RealPool::trim() {
    streams_.finish_all();
    pool_->trim();
}

void RealPool::free_all() {
    streams_.finish_all();
    while (!blocks_.empty()) {
        give_back(blocks_.begin(), blocks_.begin()->second.made.queue);
    }
    streams_.finish_all();
}

} // namespace allocsim
