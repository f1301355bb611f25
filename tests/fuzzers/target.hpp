#pragma once

#include "tests/fuzzers/mutation.hpp"

namespace allocsim::fuzzers {

/// One parser under libFuzzer.
struct Target {
    std::string_view name;
    /// Returns if the input is refused or handled soundly. Anything that it throws is a finding.
    void (*run)(std::string_view bytes);
    /// Changes an input in a way that suits the format. Half of all mutations are libFuzzer's own instead.
    void (*mutate)(std::string& bytes, Dice& dice);
};

// Each is defined in the target's own file.
Target jsonl_target();
Target atb_target();
Target snapshot_target();
Target kineto_target();
Target rmm_target();
Target intervals_target();
Target xplane_target();
Target xla_hlo_target();
Target bfc_dump_target();
Target strategy_target();

} // namespace allocsim::fuzzers
