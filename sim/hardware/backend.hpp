#pragma once

#include "sim/hardware/heaps/driver.hpp"

#include <array>
#include <string_view>

namespace allocsim {

enum class BackendKind : std::uint8_t { Model, Host, Cuda, Hip };
inline constexpr auto kBackendNames = std::to_array<std::string_view>({"model", "host", "cuda", "hip"});

/// What `--backend` names.
struct Backend {
    BackendKind kind = BackendKind::Model;
    int ordinal = 0;

    [[nodiscard]] bool is_gpu() const { return kind == BackendKind::Cuda || kind == BackendKind::Hip; }
};

/// Reads `model`, `host`, `cuda[:N]` or `hip[:N]`. Throws InputError.
Backend parse_backend(std::string_view text);

/// Most of what is free, in whole 2 MiB: the driver and other programs need some too.
Bytes usable_share(Bytes free);

/// Null for the model. Throws MachineError if there is no such driver or device.
std::unique_ptr<Driver> open_driver(Backend backend);

/// CUDA's first device, else HIP's. Throws MachineError.
std::unique_ptr<Driver> open_any_gpu();

} // namespace allocsim
