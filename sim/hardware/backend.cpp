#include "sim/hardware/backend.hpp"

#include "sim/hardware/drivers/drivers.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/parameters.hpp"

namespace allocsim {

Backend parse_backend(std::string_view text) {
    const std::size_t colon = text.find(':');
    Backend backend{static_cast<BackendKind>(choose("value", text.substr(0, colon), kBackendNames))};
    if (colon == std::string_view::npos) {
        return backend;
    }
    if (!backend.is_gpu()) {
        throw InputError(in_quotes(text) + " has a number, which only cuda and hip take; leave it out");
    }
    const std::uint64_t ordinal = parse_digits(text.substr(colon + 1)).value_or(kMaxUint64);
    if (ordinal > std::numeric_limits<int>::max()) {
        throw InputError(in_quotes(text) + " names no device; write it like cuda:0 or hip:1");
    }
    backend.ordinal = static_cast<int>(ordinal);
    return backend;
}

Bytes usable_share(Bytes free) { return round_down(Bytes{raw(free) / 10 * 9}, 2_MiB); }

std::unique_ptr<Driver> open_driver(Backend backend) {
    if (backend.kind == BackendKind::Model) {
        return nullptr;
    }
#ifdef ALLOCSIM_HARDWARE
    if (backend.kind == BackendKind::Host) {
        return open_host();
    }
    return backend.kind == BackendKind::Cuda ? open_cuda(backend.ordinal) : open_hip(backend.ordinal);
#else
    throw MachineError("this build has only the model; real heaps need Linux and the CMake option ALLOCSIM_HARDWARE");
#endif
}

std::unique_ptr<Driver> open_any_gpu() {
    try {
        return open_driver({BackendKind::Cuda});
    } catch (const MachineError& cuda) {
        try {
            return open_driver({BackendKind::Hip});
        } catch (const MachineError& hip) {
            throw MachineError(std::string("there is no GPU to probe: ") + cuda.what() + "; " + hip.what());
        }
    }
}

} // namespace allocsim
