#include "sim/hardware/open_driver.hpp"

#include "sim/hardware/drivers/drivers.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {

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
