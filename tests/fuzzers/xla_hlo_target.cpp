#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {

Target xla_hlo_target() {
    return {"xla-hlo", [](std::string_view bytes) { check_streaming_reader(bytes, "xla-hlo", {.every_device = true}); },
            mutate_proto};
}

} // namespace allocsim::fuzzers
