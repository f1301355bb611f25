#include "tests/stand_ins/core/memory.hpp"

#include <algorithm>
#include <bit>

namespace stand_in {
namespace {

void require_granules(Address address, Size size) {
    require(address % kGranule == 0, "the address is not a multiple of the granularity");
    require(size != 0 && size % kGranule == 0, "the size is not a positive multiple of the granularity");
}

void require_idle(const Region& region) { require(region.queued_uses == 0, "queued work still names this memory"); }

/// As much of the range as lies in the region that holds `address`.
Piece begin_use(const std::map<Address, std::shared_ptr<Region>>& regions, Address address, Size size,
                std::string_view otherwise) {
    const auto above = regions.upper_bound(address);
    require(above != regions.begin(), otherwise);
    const auto& [start, region] = *std::prev(above);
    require(address - start < region->size, otherwise);
    ++region->queued_uses;
    return {region, address - start, std::min(size, region->size - (address - start))};
}

} // namespace

std::byte* Piece::use() const {
    require(region->has_arrived, "work ran on memory from a pool without being ordered after its allocation");
    --region->queued_uses;
    return region->physical->bytes() + region->offset + offset;
}

Status Memory::allocate(int device, Size size, Address* result) {
    const auto physical = Physical::take(free_bytes(device), size);
    const Address address = physical ? addresses_.take(physical->size()) : 0;
    if (address == 0) {
        return kOutOfMemory;
    }
    add(address, std::make_shared<Region>(Region{Region::Kind::Plain, size, physical}));
    return give(result, address);
}

Status Memory::free(Address address) {
    const auto region = remove(address, Region::Kind::Plain);
    require_idle(*region);
    addresses_.give_back(address, region->physical->size());
    return kSuccess;
}

Status Memory::allocate_pinned(Size size, void** result) {
    const auto physical = Physical::take(free_host_bytes_, size, 1);
    if (!physical) {
        return kOutOfMemory;
    }
    pinned_[std::bit_cast<Address>(physical->bytes())] =
        std::make_shared<Region>(Region{Region::Kind::Pinned, size, physical});
    return give<void*>(result, physical->bytes());
}

Status Memory::free_pinned(void* pointer) {
    require_idle(*known(pinned_, std::bit_cast<Address>(pointer), "no pinned memory starts at this address"));
    pinned_.erase(std::bit_cast<Address>(pointer));
    return kSuccess;
}

Status Memory::reserve(Size size, Size alignment, Address hint, Address* result) {
    require_granules(hint, size);
    require(alignment == 0 || std::has_single_bit(alignment), "the alignment is not a power of two");
    const Address address = addresses_.take(size, std::max(alignment, kGranule));
    if (address == 0) {
        return kOutOfMemory;
    }
    reservations_[address] = size;
    return give(result, address);
}

Status Memory::free_reservation(Address address, Size size) {
    require(known(reservations_, address, "no reservation starts at this address") == size,
            "the size is not the reservation's");
    require(is_unmapped(address, size), "the addresses are still mapped");
    reservations_.erase(address);
    addresses_.give_back(address, size);
    return kSuccess;
}

Status Memory::create(int device, Size size, Handle* result) {
    require_granules(0, size);
    const auto physical = Physical::take(free_bytes(device), size);
    return physical ? give(result, handles_.emplace(new_handle(), physical).first->first) : kOutOfMemory;
}

Status Memory::retain(Address address, Handle* result) {
    require(starts(address, Region::Kind::Mapping), "no mapping starts at the address");
    return give(result, handles_.emplace(new_handle(), regions_[address]->physical).first->first);
}

Status Memory::release(Handle handle) {
    require(handles_.erase(handle) == 1, "unknown or released memory handle");
    return kSuccess;
}

Status Memory::map(Address address, Size size, Size offset, Handle handle) {
    require_granules(address, size);
    require(offset == 0, "the offset is not 0");
    const auto& physical = known(handles_, handle, "unknown or released memory handle");
    require(size == physical->size(), "the size is not the handle's");
    const auto above = reservations_.upper_bound(address);
    require(above != reservations_.begin() && address + size <= std::prev(above)->first + std::prev(above)->second,
            "the range is not inside one reservation");
    require(is_unmapped(address, size), "the range is already mapped");
    add(address, std::make_shared<Region>(Region{Region::Kind::Mapping, size, physical, 0, Access::None}));
    return kSuccess;
}

Status Memory::unmap(Address address, Size size) {
    for (const Address start : mappings_of(address, size)) {
        require_idle(*remove(start, Region::Kind::Mapping));
    }
    return kSuccess;
}

Status Memory::set_access(Address address, Size size, Access access) {
    require(access == Access::None || access == Access::Read || access == Access::ReadWrite, "unknown access flags");
    for (const Address start : mappings_of(address, size)) {
        regions_[start]->access = access;
    }
    return kSuccess;
}

std::shared_ptr<Region> Memory::remove(Address address, Region::Kind kind) {
    require(starts(address, kind), "no live allocation of this kind starts at this address");
    return std::move(regions_.extract(address).mapped());
}

bool Memory::starts(Address address, Region::Kind kind) const {
    const auto found = regions_.find(address);
    return found != regions_.end() && found->second->kind == kind;
}

std::vector<Piece> Memory::claim(Address address, Size size, Access needed) {
    std::vector<Piece> pieces;
    for (Size done = 0; done < size; done += pieces.back().size) {
        pieces.push_back(begin_use(regions_, address + done, size - done, "the bytes are not allocated or mapped"));
        const Region& region = *pieces.back().region;
        require(region.access >= needed, "access to the mapping has not been set");
        require(pieces.back().size == size || region.kind == Region::Kind::Mapping,
                "the bytes run past the end of an allocation");
    }
    return pieces;
}

Piece Memory::claim_pinned(void* pointer, Size size) {
    Piece piece = begin_use(pinned_, std::bit_cast<Address>(pointer), size, "the host memory is not pinned");
    require(piece.size == size, "the bytes run past the end of the pinned memory");
    return piece;
}

std::vector<Address> Memory::mappings_of(Address address, Size size) {
    require_granules(address, size);
    std::vector<Address> mappings;
    for (Size done = 0; done < size; done += regions_[mappings.back()]->size) {
        require(starts(address + done, Region::Kind::Mapping) && regions_[address + done]->size <= size - done,
                "the range is not made of whole mappings");
        mappings.push_back(address + done);
    }
    return mappings;
}

bool Memory::is_unmapped(Address address, Size size) const {
    const auto above = regions_.lower_bound(address + size);
    return above == regions_.begin() || std::prev(above)->first + std::prev(above)->second->size <= address;
}

} // namespace stand_in
