#pragma once

#include "tests/naive_model/allocator.hpp"

namespace allocsim::test::model {

struct TlsfSettings {
    Number alignment = 16;
    Number frontier_capacity = 8;
    bool defers_frees = true;
    bool taint_clears = true;
    bool has_clean_tail = true;
    Number budget = 0;
    Number slab_size = 0;
};

/// Settings that suit the scenario's device.
TlsfSettings any_tlsf_settings(Choices& choices, const Scenario& scenario);

Contender tlsf(const TlsfSettings& settings);

} // namespace allocsim::test::model
