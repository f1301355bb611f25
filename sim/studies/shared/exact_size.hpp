#pragma once

#include "traces/base/units.hpp"

#include <fmt/format.h>

#include <string>

namespace allocsim {

/// Short, and not rounded: `64MiB`, `1000B`.
inline std::string exact_size(Bytes size) {
    for (const auto& [unit, name] :
         {std::pair{1024_GiB, "TiB"}, std::pair{1_GiB, "GiB"}, std::pair{1_MiB, "MiB"}, std::pair{1_KiB, "KiB"}}) {
        if (size > 0_B && is_multiple(size, unit)) {
            return fmt::format("{}{}", raw(size) / raw(unit), name);
        }
    }
    return fmt::format("{}B", raw(size));
}

} // namespace allocsim
