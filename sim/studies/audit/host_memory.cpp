#include "sim/studies/audit/host_memory.hpp"

#include <array>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace allocsim {
namespace {

/// glibc counts the blocks in a thread's cache as in use, so two counts differ truly only if it is full for both.
void fill_malloc_cache() {
    constexpr std::size_t kLargestCached = 1032;
    for (std::size_t size = 24; size <= kLargestCached; size += 16) {
        std::array<void* volatile, 32> blocks{};
        for (void* volatile& block : blocks) {
            block = std::malloc(size);
        }
        for (void* block : blocks) {
            std::free(block);
        }
    }
}

/// Before glibc 2.33 the count wraps at 4 GiB. Other libraries keep none.
auto malloc_bytes_in_use() {
    fill_malloc_cache();
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    const auto info = mallinfo2();
    return info.uordblks + info.hblkhd;
#elif defined(__GLIBC__)
    const auto info = mallinfo();
    return static_cast<unsigned>(info.uordblks) + static_cast<unsigned>(info.hblkhd);
#else
    return 0U;
#endif
}

Bytes fall_in_use(const std::function<void()>& work) {
    const auto before = malloc_bytes_in_use();
    work();
    const auto fall = before - malloc_bytes_in_use();
    const bool has_risen = fall > std::numeric_limits<decltype(fall)>::max() / 2;
    return Bytes{has_risen ? 0 : fall};
}

/// A sanitizer or a preloaded allocator takes the place of the `malloc` that counts.
bool is_malloc_counted() {
    constexpr std::size_t kSample = std::size_t{64} << 10U;
    void* volatile sample = std::malloc(kSample);
    return fall_in_use([&] { std::free(sample); }) >= Bytes{kSample / 2};
}

} // namespace

std::optional<Bytes> host_memory_freed_by(const std::function<void()>& work) {
    const Bytes freed = fall_in_use(work);
    return is_malloc_counted() ? std::optional{freed} : std::nullopt;
}

} // namespace allocsim
