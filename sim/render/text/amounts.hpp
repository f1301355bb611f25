#pragma once

#include "sim/studies/shared/metric.hpp"

namespace allocsim {

/// For people: `1.50 GiB`, `1,200` or `3.00 ms`.
std::string format_amount(Unit unit, std::uint64_t amount);

/// `from 1.00 GiB to 1.50 GiB`, or in full where the two would look alike.
std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after);

/// The step between two amounts, such as `+2.00 MiB (+0.5%)`.
std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after);

} // namespace allocsim
