#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"

namespace allocsim::fuzzers {
namespace {

void run_snapshot(std::string_view bytes) { check_streaming_reader(bytes, "pytorch-snapshot", {.every_device = true}); }

/// Edits whole events, blocks and segments, which leaves a sound pickle for the rewind to judge.
void mutate_dicts(std::string& bytes, Dice& dice) {
    constexpr std::string_view kEmptyDictAndMark = "}(";
    mutate_records(bytes, kEmptyDictAndMark, dice);
}

} // namespace

Target snapshot_target() { return {"snapshot", run_snapshot, mutate_dicts}; }

} // namespace allocsim::fuzzers
