#pragma once

#include <cstdint>
#include <string_view>

namespace allocsim {

/// What a program was doing, as far as one frame of a stack shows it.
enum class Work : std::uint8_t {
    Unknown,
    // These count only if no frame says more, and the later one wins.
    /// Making an object that may be a module.
    Construction,
    Caching,
    /// A layer or a loss, called as a function.
    Functional,
    // Of these, the innermost frame decides.
    /// Making, moving, loading or gathering weights.
    Loading,
    /// Making the buffers in which gradients are averaged over ranks.
    Bucketing,
    Forward,
    /// A forward pass again, under activation checkpointing.
    Recompute,
    /// Making the gradient that starts a backward pass, which lives until that has ended.
    Seed,
    Backward,
    Optimizer,
    /// The arithmetic of one of PyTorch's optimizers, as against making their state.
    OptimizerScratch,
};

constexpr bool is_decisive(Work work) { return work >= Work::Loading; }
constexpr bool is_of_backward(Work work) { return work >= Work::Recompute && work <= Work::Backward; }
constexpr bool is_of_optimizer(Work work) { return work >= Work::Optimizer; }

/// `path` starts with a slash, and has no backslashes.
Work work_of_python_frame(std::string_view path, std::string_view function);

} // namespace allocsim
