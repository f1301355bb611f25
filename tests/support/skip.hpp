#pragma once

#include <iostream>
#include <string_view>

namespace allocsim::test {

inline bool has_skipped = false;

/// Says that the caller leaves out a test, or one pass of it. The other passes still count, so a failure always shows.
/// scripts/check-skips lists the reasons that CI accepts.
inline void skip(std::string_view reason) {
    has_skipped = true;
    std::cout << "skipped, because " << reason << '\n';
}

} // namespace allocsim::test
