#pragma once

#include "sim/analysis/explain/work.hpp"

#include <algorithm>
#include <string>

namespace allocsim {

/// How well a frame says where an allocation came from, best first.
enum class FrameRole : std::uint8_t {
    /// The user's own Python.
    Own,
    /// An installed Python package, other than PyTorch.
    Library,
    /// PyTorch's Python.
    Framework,
    /// A node of the backward pass, whose threads have no Python frames.
    Backward,
    /// A PyTorch operator in C++.
    Operator,
    /// Any other native code.
    Native,
    /// The allocator, the interpreter and the wrappers that every stack has.
    Noise,
};

struct NamedFrame {
    FrameRole role = FrameRole::Noise;
    std::string name;
    /// It is a module's `forward`.
    bool is_forward = false;
    Work work = Work::Unknown;
    /// Its file and function, without the line. Empty unless it is Python's.
    std::string routine{};
};

inline bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// Names are cut to a few lines' length, so that a long one that many blocks share costs little.
inline constexpr std::size_t kLongestName = 400;

/// A frame that a trace gives as one string is all `file`.
NamedFrame name_frame(std::string_view file, std::uint64_t line, std::string_view function);

} // namespace allocsim
