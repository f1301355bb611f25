#pragma once

#include <concepts>

namespace allocsim {

// Whether the next event is an alloc or a free is as good as random, and a wrong guess costs more than all else in a
// simple pass over a trace. These let such a pass treat the two alike.

constexpr bool both(bool first, bool second) {
    return (static_cast<unsigned>(first) & static_cast<unsigned>(second)) != 0;
}

/// The value if `condition` holds, else 0.
template <std::unsigned_integral Number>
constexpr Number only_if(bool condition, Number value) {
    return value & (Number{0} - static_cast<Number>(condition));
}

} // namespace allocsim
