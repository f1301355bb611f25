#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {

Target xplane_target() {
    return {"xplane", [](std::string_view bytes) { check_streaming_reader(bytes, "xplane", {.every_device = true}); },
            mutate_proto};
}

} // namespace allocsim::fuzzers
