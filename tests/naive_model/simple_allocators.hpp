#pragma once

#include "tests/naive_model/allocator.hpp"

namespace allocsim::test::model {

Contender bump();
Contender lds();
Contender size_cache(Number alignment);
Contender pow2_bins(Number min_block);
Contender best_fit();
Contender direct();

} // namespace allocsim::test::model
