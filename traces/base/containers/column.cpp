#include "traces/base/containers/column.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace allocsim {
namespace {

/// Faulting in small pages takes longer than all the rest of loading a trace. This is only advice, and may fail.
void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t kWorthwhile = std::size_t{4} << 20U;
    if (size >= kWorthwhile) {
        // From the start of its first page: advice on a part would split the mapping, and `realloc` would copy.
        const std::size_t lead = reinterpret_cast<std::uintptr_t>(block) % static_cast<std::size_t>(getpagesize());
        madvise(static_cast<char*>(block) - lead, lead + size, MADV_HUGEPAGE);
    }
#endif
}

} // namespace

void* grow_block(void* block, std::size_t size) {
    void* grown = std::realloc(block, size);
    if (grown == nullptr) {
        throw std::bad_alloc();
    }
    prefer_huge_pages(grown, size);
    return grown;
}

} // namespace allocsim
