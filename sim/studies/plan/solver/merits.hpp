#pragma once

#include "sim/studies/plan/solver/part.hpp"

namespace allocsim::planning {

/// What makes an item go first.
enum class Merit : std::uint8_t { Length, Area, Size, LengthAndArea };
inline constexpr std::uint64_t kMeritCount = 4;

/// By item, each raised by up to `noise` percent. Items of one shape get the same, so that the steps of a loop are
/// laid out alike.
std::vector<double> merits_of(const Part& part, Merit merit, std::uint64_t noise, std::uint64_t seed);

} // namespace allocsim::planning
