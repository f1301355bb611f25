#pragma once

#include "sim/studies/shared/forecast.hpp"

namespace allocsim {

/// What a GPU keeps from its allocator for the context and libraries, if the user does not say. It is an estimate.
inline constexpr Bytes kDefaultAllowance = 1_GiB;

struct Gpu {
    Bytes size;
    Bytes allowance = kDefaultAllowance;

    [[nodiscard]] Bytes usable() const { return saturating_sub(size, allowance); }
};

/// The limit to give an allocator whose users set one.
struct NewLimit {
    /// Whether a variable could set it, with all that is known.
    bool is_settable = false;
    /// Empty if none that can be set is enough.
    std::optional<Bytes> limit{};
    std::optional<Bytes> gpu{};
    /// The GPU's size follows from taking the recorded limit for the default one.
    bool is_gpu_assumed = false;
    /// The program died, so nobody knows how much more it needs, and this is all that the GPU can spare.
    bool is_generous = false;

    [[nodiscard]] std::optional<Allotment> allotment() const {
        return limit ? std::optional{Allotment{*limit, gpu}} : std::nullopt;
    }
};

/// One of at least `needs` under which every run of every forecast serves. The GPU is by default the recorded one.
/// Empty for a strategy whose users set no limit.
std::optional<NewLimit> find_new_limit(std::span<const Forecast> forecasts, Bytes needs, std::optional<Gpu> gpu);

} // namespace allocsim
