#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/formats/rmm/rmm_log.hpp"

namespace allocsim::fuzzers {

Target rmm_target() {
    return {"rmm", [](std::string_view bytes) { check_streaming_reader(bytes, read_rmm_log); }, mutate_lines};
}

} // namespace allocsim::fuzzers
