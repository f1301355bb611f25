#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/snapshots.hpp"
#include "traces/formats/trace_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

/// Devices 0 and 2 have a history, 3 only a segment, and 1 nothing that makes an event.
std::string snapshot_of_four_gpus() {
    nlohmann::json idle = segment_at(500, {20});
    idle["device"] = 3;
    nlohmann::json snapshot = snapshot_of({segment_at(100, {3, -17}), idle}, "alloc 100 3 forward");
    snapshot["device_traces"].push_back(history_of("snapshot 0 0"));
    snapshot["device_traces"].push_back(history_of("oom 5 30 backward"));
    snapshot["external_annotations"] = {{{"name", "step"}, {"device", 2}, {"time_us", 1}}};
    return pickled(snapshot);
}

/// The CPU, and that many GPUs.
std::string profile_of_gpus(int gpus) {
    std::string events = R"({"ph": "X", "name": "ProfilerStep#1", "ts": 2})";
    for (int id = -1; id < gpus; ++id) {
        events += fmt::format(R"(,{{"name": "[memory]", "ts": {0}, "args": {{"Bytes": {0}, "Addr": 64, )"
                              R"("Device Type": {1}, "Device Id": {2}}}}})",
                              id + 2, id < 0 ? 0 : 1, id);
    }
    return R"({"traceEvents": [)" + events + "]}";
}

std::string ranks_and_devices(const std::vector<std::string>& paths, const ReadOptions& options) {
    std::vector<std::string> names;
    for (const LoadedTrace& loaded : load_recording(paths, options).traces) {
        names.push_back(fmt::format("{}/{}", loaded.rank, loaded.trace.header.device));
    }
    return fmt::format("{}", fmt::join(names, " "));
}

} // namespace

TEST_CASE("every device of one reading is what reading it alone gives") {
    const Scratch scratch;
    const std::string path = scratch.write("file", GENERATE(snapshot_of_four_gpus(), profile_of_gpus(2)));
    const Recording recording = load_recording({&path, 1}, {.every_device = true});
    REQUIRE(recording.traces.size() == 3);
    for (const LoadedTrace& loaded : recording.traces) {
        const LoadedTrace alone = load_trace(path, {.device = loaded.trace.header.device});
        CHECK(loaded.trace == alone.trace);
        CHECK(loaded.format == alone.format);
        CHECK(loaded.devices == alone.devices);
        CHECK(loaded.warnings == alone.warnings);
    }
}

TEST_CASE("a recording goes by rank and then by device") {
    const Scratch scratch;
    const std::vector paths{scratch.write("a", snapshot_of_four_gpus()), scratch.write("b", profile_of_gpus(2))};
    CHECK(ranks_and_devices(paths, {}) == "0/cuda:2 1/cuda:0");
    CHECK(ranks_and_devices(paths, {.every_device = true}) == "0/cuda:0 0/cuda:2 0/cuda:3 1/cpu 1/cuda:0 1/cuda:1");
    CHECK(ranks_and_devices({paths[1]}, {.device = "cuda", .every_device = true}) == "0/cuda:0 0/cuda:1");
    CHECK(ranks_and_devices({source_path("traces/samples/two_queues.jsonl")}, {.every_device = true}) == "0/");
    CHECK_THROWS_WITH(load_recording(paths, {.device = "3"}), has(paths[1] + ": unknown device '3'"));
}

TEST_CASE("of too many devices, only one is read at a time") {
    const Scratch scratch;
    const std::string path = scratch.write("file", profile_of_gpus(128));
    CHECK_THROWS_WITH(load_recording({&path, 1}, {.every_device = true}), has("more than 128 devices"));
    CHECK(load_trace(path, {.device = "127"}).trace.header.device == "cuda:127");
}

} // namespace allocsim::test
