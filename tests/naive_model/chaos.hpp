#pragma once

#include "tests/naive_model/allocator.hpp"

namespace allocsim::test::model {

/// An allocator that acts at random, though it always calls the device correctly. It does the same under any engine
/// that calls it in the same order. A careful one keeps live bytes apart and in bounds.
Contender any_chaos(Choices& choices);

/// The same allocator as a strategy for the product's engine.
const StrategyInfo& chaos_info();

} // namespace allocsim::test::model
