#pragma once

#include "sim/studies/fuzz/trial_decoder.hpp"

#include <functional>

namespace allocsim {

/// Calls `use` with the words of one run of a seed. They are the same on every machine.
void with_words(std::uint64_t seed, std::uint64_t run, const std::function<void(const TrialWords&)>& use);

/// Offers ever smaller forms of those words, and goes on from each that `still_fails`.
void shrink_words(std::uint64_t seed, std::uint64_t run, const std::function<bool(const TrialWords&)>& still_fails);

} // namespace allocsim
