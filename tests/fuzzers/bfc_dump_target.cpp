#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {

Target bfc_dump_target() {
    return {"bfc-dump",
            [](std::string_view bytes) { check_streaming_reader(bytes, "bfc-dump", {.every_device = true}); },
            mutate_lines};
}

} // namespace allocsim::fuzzers
