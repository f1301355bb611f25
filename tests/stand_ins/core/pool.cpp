#include "tests/stand_ins/core/pool.hpp"

#include <algorithm>

namespace stand_in {
namespace {

constexpr Size kChunk = Size{32} << 20U;
constexpr Size kPoolAlignment = 512;

} // namespace

Status Pool::allocate(Size size, Stream& stream, Address* result) {
    if (size > reserved_ + memory_.free_bytes(device_)) {
        return kOutOfMemory;
    }
    const Size rounded = round_up(size, kPoolAlignment);
    Address address = find(rounded, &stream);
    if (address == 0) {
        address = grow(rounded);
    }
    if (address == 0 && inserts_dependencies_) {
        address = find(rounded, nullptr);
    }
    if (address == 0) {
        trim(0);
        address = grow(rounded);
    }
    if (address == 0) {
        return kOutOfMemory;
    }
    occupy(address, rounded, stream);
    used_high_ = std::max(used_high_, used_ += size);

    const auto& [start, physical] = *std::prev(chunks_.upper_bound(address));
    const auto region = std::make_shared<Region>(Region{Region::Kind::Pooled, size, physical, address - start});
    region->has_arrived = false;
    memory_.add(address, region);
    streams_.enqueue(stream, [region] { region->has_arrived = true; });
    return give(result, address);
}

Status Pool::free(Address address, Stream* stream) {
    const auto region = memory_.remove(address, Region::Kind::Pooled);
    used_ -= region->size;
    Gap& gap = gaps_[address] = {round_up(region->size, kPoolAlignment), std::nullopt};
    const auto check = [region] {
        require(region->has_arrived, "a free of memory from a pool was not ordered after its allocation");
        require(region->queued_uses == 0, "memory from a pool was freed while queued work still names it");
    };
    if (stream == nullptr) {
        check();
    } else {
        streams_.enqueue(*stream, check);
        gap.freed = stream->end();
    }
    return kSuccess;
}

bool Pool::owns(Address address) const {
    const auto above = chunks_.upper_bound(address);
    return above != chunks_.begin() && address - std::prev(above)->first < std::prev(above)->second->size();
}

void Pool::after_synchronisation() { trim(threshold_); }

Status Pool::trim(Size keep) {
    for (auto gap = gaps_.begin(); gap != gaps_.end();) {
        std::optional<Mark>& freed = gap->second.freed;
        if (freed && streams_.synchronised().covers(freed->point)) {
            freed.reset();
        }
        const auto below = gap == gaps_.begin() ? gap : std::prev(gap);
        if (!freed && !below->second.freed && below->first + below->second.size == gap->first &&
            !chunks_.contains(gap->first)) {
            below->second.size += gap->second.size;
            gap = gaps_.erase(gap);
        } else {
            ++gap;
        }
    }
    for (auto chunk = chunks_.begin(); chunk != chunks_.end();) {
        const Size size = chunk->second->size();
        const auto gap = gaps_.find(chunk->first);
        if (gap != gaps_.end() && gap->second.size == size && !gap->second.freed && reserved_ - size >= keep) {
            memory_.addresses().give_back(chunk->first, size);
            reserved_ -= size;
            gaps_.erase(gap);
            chunk = chunks_.erase(chunk);
        } else {
            ++chunk;
        }
    }
    return kSuccess;
}

void Pool::close() {
    require(used_ == 0, "the pool still has live allocations");
    for (const auto& [start, physical] : chunks_) {
        memory_.addresses().give_back(start, physical->size());
    }
}

Status Pool::set(PoolAttribute attribute, const void* value) {
    require(value != nullptr, "the pointer to the value is null");
    const auto flag = [&] { return *static_cast<const int*>(value) != 0; };
    const auto size = [&] { return *static_cast<const Size*>(value); };
    switch (attribute) {
    case PoolAttribute::FollowEvents:
        return give(&follows_events_, flag());
    case PoolAttribute::Opportunistic:
        return give(&is_opportunistic_, flag());
    case PoolAttribute::InsertDependencies:
        return give(&inserts_dependencies_, flag());
    case PoolAttribute::ReleaseThreshold:
        return give(&threshold_, size());
    case PoolAttribute::ReservedHigh:
        require(size() == 0, "a high mark can only be set to 0");
        return give(&reserved_high_, reserved_);
    case PoolAttribute::UsedHigh:
        require(size() == 0, "a high mark can only be set to 0");
        return give(&used_high_, used_);
    default:
        misuse("this pool attribute cannot be set");
    }
}

Status Pool::get(PoolAttribute attribute, void* value) const {
    const auto flag = [&](bool is_set) { return give(static_cast<int*>(value), is_set ? 1 : 0); };
    const auto size = [&](Size bytes) { return give(static_cast<Size*>(value), bytes); };
    switch (attribute) {
    case PoolAttribute::FollowEvents:
        return flag(follows_events_);
    case PoolAttribute::Opportunistic:
        return flag(is_opportunistic_);
    case PoolAttribute::InsertDependencies:
        return flag(inserts_dependencies_);
    case PoolAttribute::ReleaseThreshold:
        return size(threshold_);
    case PoolAttribute::Reserved:
        return size(reserved_);
    case PoolAttribute::ReservedHigh:
        return size(reserved_high_);
    case PoolAttribute::Used:
        return size(used_);
    case PoolAttribute::UsedHigh:
        return size(used_high_);
    }
    misuse("unknown pool attribute");
}

bool Pool::is_usable(const Gap& gap, const Stream& stream) const {
    if (!gap.freed) {
        return true;
    }
    const Point point = gap.freed->point;
    return point.stream == &stream || (follows_events_ && stream.clock.covers(point)) ||
           (is_opportunistic_ && point.is_done());
}

Address Pool::find(Size size, const Stream* stream) const {
    Address start = 0;
    Address end = 0;
    for (const auto& [address, gap] : gaps_) {
        if (stream != nullptr && !is_usable(gap, *stream)) {
            continue;
        }
        if (address != end || chunks_.contains(address)) {
            start = address;
        }
        end = address + gap.size;
        if (end - start >= size) {
            return start;
        }
    }
    return 0;
}

Address Pool::grow(Size size) {
    const auto physical = Physical::take(memory_.free_bytes(device_), size, kChunk);
    const Address address = physical ? memory_.addresses().take(physical->size()) : 0;
    if (address != 0) {
        chunks_[address] = physical;
        gaps_[address] = {physical->size(), std::nullopt};
        reserved_high_ = std::max(reserved_high_, reserved_ += physical->size());
    }
    return address;
}

void Pool::occupy(Address address, Size size, Stream& stream) {
    for (const Address end = address + size; address < end;) {
        Gap gap = std::move(gaps_.extract(address).mapped());
        if (gap.freed && !is_usable(gap, stream)) {
            streams_.wait(stream, *gap.freed);
        }
        address += gap.size;
        if (address > end) {
            gaps_[end] = {address - end, std::move(gap.freed)};
        }
    }
}

} // namespace stand_in
