#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {

Target jsonl_target() {
    return {"jsonl", [](std::string_view bytes) { check_streaming_reader(bytes, "jsonl"); }, mutate_lines};
}

} // namespace allocsim::fuzzers
