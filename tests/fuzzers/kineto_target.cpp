#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {
namespace {

/// Not in pieces: where a string with stray quotes ends is a guess, from as much text as the window holds.
void run_kineto(std::string_view bytes) { check_reader(bytes, "kineto", {.every_device = true}); }

} // namespace

Target kineto_target() { return {"kineto", run_kineto, mutate_lines}; }

} // namespace allocsim::fuzzers
