#include "tests/stand_ins/core/hardware.hpp"

#include <sys/mman.h>

namespace stand_in {

std::shared_ptr<Physical> Physical::take(Size& free_bytes, Size size, Size unit) {
    if (size > free_bytes || round_up(size, unit) > free_bytes) {
        return nullptr;
    }
    return std::make_shared<Physical>(free_bytes, round_up(size, unit));
}

Physical::Physical(Size& free_bytes, Size size) : free_bytes_(free_bytes), size_(size) { free_bytes_ -= size_; }

Physical::~Physical() {
    free_bytes_ += size_;
    if (bytes_ != nullptr) {
        munmap(bytes_, size_);
    }
}

std::byte* Physical::bytes() {
    if (bytes_ == nullptr) {
        bytes_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        require(bytes_ != MAP_FAILED, "the host has no memory to stand in for the device's");
    }
    return static_cast<std::byte*>(bytes_);
}

Address AddressSpace::take(Size size, Size alignment) {
    for (const auto& gap : gaps_) {
        const auto [low, high] = gap;
        const Address start = round_up(low, alignment);
        if (start <= high && size <= high - start) {
            gaps_.erase(low);
            if (low < start) {
                gaps_[low] = start;
            }
            if (start + size < high) {
                gaps_[start + size] = high;
            }
            return start;
        }
    }
    return 0;
}

void AddressSpace::give_back(Address start, Size size) {
    const auto above = gaps_.extract(start + size);
    const auto gap = gaps_.emplace(start, above ? above.mapped() : start + size).first;
    if (gap != gaps_.begin() && std::prev(gap)->second == start) {
        std::prev(gap)->second = gap->second;
        gaps_.erase(gap);
    }
}

} // namespace stand_in
