#pragma once

#include "tests/naive_model/allocator.hpp"

namespace allocsim::test::model {

Contender any_bfc(Choices& choices, const Scenario& scenario);
Contender any_rmm_pool(Choices& choices, const Scenario& scenario);

} // namespace allocsim::test::model
