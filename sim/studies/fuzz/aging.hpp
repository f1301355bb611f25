#pragma once

#include "sim/studies/fuzz/gauge.hpp"

namespace allocsim {

/// The `index`th long run: a heap that lives for hundreds of thousands of events and is then emptied. Successive ones
/// take each kind of life in turn, so that every seed has them all.
Trial decode_aged_trial(const TrialWords& words, std::uint64_t index, const Target& target, Pinned pinned,
                        const Gauge& gauge);

} // namespace allocsim
