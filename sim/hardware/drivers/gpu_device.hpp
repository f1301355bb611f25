#pragma once

#include "sim/hardware/drivers/gpu_api.hpp"
#include "sim/hardware/heaps/driver.hpp"

#include <variant>

namespace allocsim::gpu {

/// One GPU, made current for this thread. Starting is where CUDA and HIP differ.
class CurrentDevice {
public:
    /// Throws MachineError.
    CurrentDevice(const Api& api, int ordinal);
    CurrentDevice(const CurrentDevice&) = delete;
    CurrentDevice& operator=(const CurrentDevice&) = delete;
    ~CurrentDevice();

    [[nodiscard]] const DriverIdentity& identity() const { return identity_; }
    [[nodiscard]] Location location() const { return location_; }
    /// In the layout that this library takes.
    [[nodiscard]] const void* page_properties() const {
        return std::visit([](const auto& properties) -> const void* { return &properties; }, page_properties_);
    }

private:
    void require_device(int ordinal) const;
    void describe();
    [[nodiscard]] bool has(int attribute) const;
    [[nodiscard]] std::optional<Bytes> ask_granularity() const;
    void release() const noexcept;

    const Api& api_;
    Location location_;
    int device_ = 0;
    std::variant<PageProperties, OldHipPageProperties> page_properties_;
    DriverIdentity identity_;
};

} // namespace allocsim::gpu
