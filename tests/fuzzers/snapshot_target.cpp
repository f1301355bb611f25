#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/formats/snapshot/snapshot.hpp"

namespace allocsim::fuzzers {
namespace {

void run_snapshot(std::string_view bytes) {
    const auto read = bytes.starts_with('\x80') ? read_snapshot : read_viz_page;
    check_streaming_reader(bytes, [read](Input& input) { return read(input, ""); });
}

/// Edits whole events, blocks and segments, which leaves a sound pickle for the rewind to judge.
void mutate_dicts(std::string& bytes, Dice& dice) {
    constexpr std::string_view kEmptyDictAndMark = "}(";
    mutate_records(bytes, kEmptyDictAndMark, dice);
}

} // namespace

Target snapshot_target() { return {"snapshot", run_snapshot, mutate_dicts}; }

} // namespace allocsim::fuzzers
