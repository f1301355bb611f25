#pragma once

#include <string>

namespace allocsim {

/// What a file cannot say of itself.
struct ReadOptions {
    /// Picks among several; empty for any. See `choose_device`.
    std::string device{};
    /// The buffers of interval CSV are still live at their `upper`.
    bool inclusive_upper = false;
    /// Gives every device that `device` names, not only the best of them.
    bool every_device = false;
};

} // namespace allocsim
