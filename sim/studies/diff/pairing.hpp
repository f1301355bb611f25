#pragma once

#include "sim/studies/diff/census.hpp"

namespace allocsim::diff {

/// One site in two recordings. It is null in one that lacks it.
struct SitePair {
    const Site* before = nullptr;
    const Site* after = nullptr;
};

/// Finds each old site among the new ones, though its checkout is in another folder or its line has moved. Every site
/// is in one pair.
std::vector<SitePair> pair_sites(std::span<const Site> before, std::span<const Site> after);

} // namespace allocsim::diff
