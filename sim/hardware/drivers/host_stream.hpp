#pragma once

#include "sim/hardware/heaps/driver.hpp"

namespace allocsim {

/// A thread that runs its work in order. Throws MachineError.
std::unique_ptr<Stream> make_host_stream();

/// The host's memory at that address.
inline std::byte* host_pointer(Address address) {
    return reinterpret_cast<std::byte*>(raw(address)); // NOLINT(performance-no-int-to-ptr)
}

} // namespace allocsim
