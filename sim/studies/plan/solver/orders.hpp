#pragma once

#include "sim/studies/plan/solver/fitting.hpp"
#include "traces/base/random.hpp"

namespace allocsim::planning {

/// What makes an item go first.
enum class Merit : std::uint8_t { Length, Area, Size, LengthAndArea };
inline constexpr std::uint64_t kMeritCount = 4;

/// By item, each raised by up to `noise` percent. Items of one shape get the same, so that the steps of a loop are
/// laid out alike.
std::vector<double> merits_of(const Part& part, Merit merit, std::uint64_t noise, std::uint64_t seed);

/// Six rules, each with time running either way.
inline constexpr std::size_t kGreedyOrders = 12;
inline constexpr std::size_t kLongestFirst = 4;

/// One of the orders in which first fit is tried before any other.
Order greedy_order(const Part& part, std::size_t which);

/// The order of a next attempt, in which the items that ended above `target` come earlier.
Order promote_the_high(const Part& part, Order order, const Layout& layout, Grains target, Random& random);

/// Stands the layout on its head, so that everything settles anew. Without constraints, first fit then does no worse.
Order order_from_above(const Part& part, const Layout& layout);

/// A greedy order with some chance in it.
Order noisy_order(const Part& part, Random& random);

} // namespace allocsim::planning
