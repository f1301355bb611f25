#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/formats/kineto/kineto.hpp"

namespace allocsim::fuzzers {
namespace {

/// Not in pieces: where a string with stray quotes ends is a guess, from as much text as the window holds.
void run_kineto(std::string_view bytes) {
    check_reader(bytes, [](Input& input) { return read_kineto(input, ""); });
}

} // namespace

Target kineto_target() { return {"kineto", run_kineto, mutate_lines}; }

} // namespace allocsim::fuzzers
