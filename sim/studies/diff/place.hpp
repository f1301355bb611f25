#pragma once

#include <cstdint>
#include <string>

namespace allocsim::diff {

/// A frame's name, with the parts that differ between two recordings of one program set apart.
struct Place {
    /// Up to and with the last slash.
    std::string folder{};
    /// Empty if the name has no file.
    std::string file{};
    /// 0 if it has none.
    std::uint64_t line = 0;
    /// All else: usually the function.
    std::string rest{};

    /// Knows `a/b.py:12 (f)`, `a/b.py(12): f`, `File "a/b.py", line 12, in f` and `a/b.so (f)`.
    static Place of(std::string_view name);
};

} // namespace allocsim::diff
