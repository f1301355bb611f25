#pragma once

#include "tests/stand_ins/core/hardware.hpp"

#include <vector>

namespace stand_in {

enum class Access { None = 0, Read = 1, ReadWrite = 3 };

/// Addresses with bytes behind them.
struct Region {
    enum class Kind { Plain, Mapping, Pooled, Pinned };

    Kind kind;
    Size size;
    std::shared_ptr<Physical> physical;
    Size offset = 0;
    Access access = Access::ReadWrite;
    /// False until its stream has come to the allocation, for memory from a pool.
    bool has_arrived = true;
    std::size_t queued_uses = 0;
};

/// A part of a region that queued work names.
struct Piece {
    std::shared_ptr<Region> region;
    Size offset;
    Size size;

    /// Ends the queued use.
    [[nodiscard]] std::byte* use() const;
};

/// Plain, virtual and pinned memory, and what any address means.
class Memory {
public:
    Memory(int devices, Size each) : free_bytes_(static_cast<std::size_t>(devices), each) {}

    Size& free_bytes(int device) { return free_bytes_.at(static_cast<std::size_t>(device)); }
    AddressSpace& addresses() { return addresses_; }

    Status allocate(int device, Size size, Address* result);
    Status free(Address address);
    Status allocate_pinned(Size size, void** result);
    Status free_pinned(void* pointer);

    Status reserve(Size size, Size alignment, Address hint, Address* result);
    Status free_reservation(Address address, Size size);
    Status create(int device, Size size, Handle* result);
    /// Another handle of what is mapped from this address.
    Status retain(Address address, Handle* result);
    Status release(Handle handle);
    Status map(Address address, Size size, Size offset, Handle handle);
    Status unmap(Address address, Size size);
    Status set_access(Address address, Size size, Access access);

    void add(Address address, std::shared_ptr<Region> region) { regions_[address] = std::move(region); }
    std::shared_ptr<Region> remove(Address address, Region::Kind kind);
    [[nodiscard]] bool starts(Address address, Region::Kind kind) const;

    /// Begins a queued use of these bytes.
    std::vector<Piece> claim(Address address, Size size, Access needed);
    Piece claim_pinned(void* pointer, Size size);

    [[nodiscard]] std::size_t region_count() const { return regions_.size(); }
    [[nodiscard]] std::size_t pinned_count() const { return pinned_.size(); }
    [[nodiscard]] std::size_t reservation_count() const { return reservations_.size(); }
    [[nodiscard]] std::size_t handle_count() const { return handles_.size(); }

private:
    using Regions = std::map<Address, std::shared_ptr<Region>>;

    /// The starts of the whole mappings that make up the range.
    std::vector<Address> mappings_of(Address address, Size size);
    [[nodiscard]] bool is_unmapped(Address address, Size size) const;

    std::vector<Size> free_bytes_;
    Size free_host_bytes_ = Size{64} << 30U;
    AddressSpace addresses_;
    Regions regions_;
    Regions pinned_;
    std::map<Address, Size> reservations_;
    std::map<Handle, std::shared_ptr<Physical>> handles_;
};

} // namespace stand_in
