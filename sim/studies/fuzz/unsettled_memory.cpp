#include "sim/studies/fuzz/unsettled_memory.hpp"

#include "traces/base/random.hpp"

#include <alloca.h>

#include <memory>
#include <vector>

namespace allocsim {

void with_unsettled_memory(std::uint64_t variant, bool moves_heap, const std::function<void()>& work) {
    Random random(variant);
    // The C library would hand the last run's chunks out again. Taking a few of each size, and giving some back in
    // another order, changes both which chunks come and which of them is lower.
    const auto release = [](void* chunk) { ::operator delete(chunk); };
    std::vector<std::unique_ptr<void, decltype(release)>> chunks;
    for (std::size_t size = 24; moves_heap && size <= (std::size_t{1} << 17U); size += size < 512 ? 16 : size / 2) {
        for (std::uint64_t count = random.between(1, size < 128 ? 8 : 2); count > 0; --count) {
            chunks.emplace_back(::operator new(size));
        }
    }
    for (std::size_t count = chunks.size() / 2; count > 0; --count) {
        chunks[random.below(chunks.size())].reset();
    }
    *static_cast<volatile char*>(alloca(16 * random.between(1, 512))) = 0;
    work();
}

} // namespace allocsim
