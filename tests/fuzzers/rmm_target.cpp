#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {

Target rmm_target() {
    return {"rmm", [](std::string_view bytes) { check_streaming_reader(bytes, "rmm"); }, mutate_lines};
}

} // namespace allocsim::fuzzers
