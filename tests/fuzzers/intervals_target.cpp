#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/formats/intervals/intervals.hpp"

namespace allocsim::fuzzers {
namespace {

void run_intervals(std::string_view bytes) {
    for (const bool inclusive_upper : {false, true}) {
        check_streaming_reader(bytes, kIntervalsName, {.inclusive_upper = inclusive_upper});
    }
}

} // namespace

Target intervals_target() { return {"intervals", run_intervals, mutate_lines}; }

} // namespace allocsim::fuzzers
