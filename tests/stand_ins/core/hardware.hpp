#pragma once

#include "tests/stand_ins/core/rules.hpp"

#include <cstddef>
#include <map>
#include <memory>

namespace stand_in {

/// Bytes of one device, which count against its budget for as long as the object lives.
class Physical {
public:
    /// Null if `free_bytes` does not cover the size, rounded up to `unit`.
    static std::shared_ptr<Physical> take(Size& free_bytes, Size size, Size unit = kGranule);

    Physical(Size& free_bytes, Size size);
    Physical(const Physical&) = delete;
    Physical& operator=(const Physical&) = delete;
    ~Physical();

    [[nodiscard]] Size size() const { return size_; }
    /// Host memory, mapped when first needed.
    std::byte* bytes();

private:
    Size& free_bytes_;
    Size size_;
    void* bytes_ = nullptr;
};

/// Device addresses, lowest first. They are not the host's, so a host that follows one crashes, as it would on a GPU.
class AddressSpace {
public:
    /// 0 if there is no room.
    Address take(Size size, Size alignment = kGranule);
    void give_back(Address start, Size size);

private:
    /// From start to end.
    std::map<Address, Address> gaps_{{Address{1} << 45U, Address{1} << 52U}};
};

} // namespace stand_in
