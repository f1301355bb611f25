#include "traces/base/host_shortage.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <new>

namespace allocsim {

bool is_host_out_of_memory() noexcept {
    // A refusal alone is no proof, since a bug may ask for an absurd size. There must also be little room.
    const std::size_t room = std::size_t{errno == ENOMEM ? 256U : 1U} << 20U;
    void* probe = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED) {
        return true;
    }
    munmap(probe, room);
    return false;
}

void check_host_memory() {
    if (is_host_out_of_memory()) {
        throw std::bad_alloc();
    }
}

} // namespace allocsim
