#pragma once

#include "tests/stand_ins/core/memory.hpp"
#include "tests/stand_ins/core/streams.hpp"

namespace stand_in {

/// Numbered as both vendors number them.
enum class PoolAttribute {
    FollowEvents = 1,
    Opportunistic,
    InsertDependencies,
    ReleaseThreshold,
    Reserved,
    ReservedHigh,
    Used,
    UsedHigh
};

/// A stream-ordered pool: first fit, in chunks that are multiples of 32 MiB.
class Pool {
public:
    Pool(Memory& memory, Streams& streams, int device) : memory_(memory), streams_(streams), device_(device) {}

    Status allocate(Size size, Stream& stream, Address* result);
    /// Without a stream, the memory is free at once.
    Status free(Address address, Stream* stream);
    [[nodiscard]] bool owns(Address address) const;

    void after_synchronisation();
    Status trim(Size keep);
    /// Gives everything back. Chunks outlive the pool while queued work names them.
    void close();

    Status set(PoolAttribute attribute, const void* value);
    Status get(PoolAttribute attribute, void* value) const;

private:
    struct Gap {
        Size size;
        /// The free that made it, until the host has waited for that.
        std::optional<Mark> freed;
    };
    using Gaps = std::map<Address, Gap>;

    [[nodiscard]] bool is_usable(const Gap& gap, const Stream& stream) const;
    /// The start of enough adjoining gaps, or 0. Without a stream, any gap will do.
    [[nodiscard]] Address find(Size size, const Stream* stream) const;
    Address grow(Size size);
    void occupy(Address address, Size size, Stream& stream);

    Memory& memory_;
    Streams& streams_;
    int device_;
    std::map<Address, std::shared_ptr<Physical>> chunks_;
    Gaps gaps_;
    bool follows_events_ = true;
    bool is_opportunistic_ = true;
    bool inserts_dependencies_ = true;
    Size threshold_ = 0;
    Size reserved_ = 0;
    Size reserved_high_ = 0;
    Size used_ = 0;
    Size used_high_ = 0;
};

} // namespace stand_in
