#include "tests/support/reports.hpp"
#include "tests/support/snapshots.hpp"
#include "tests/support/traces.hpp"
#include "traces/formats/trace_files.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string in_mebibytes(AddressRange range) {
    return fmt::format("{}+{}", static_cast<double>(raw(range.address)) / kMiB,
                       static_cast<double>(raw(range.size)) / kMiB);
}

/// Each segment's memory, and its blocks in brackets.
std::string start_of(const json& snapshot) {
    const Trace trace = load_snapshot(snapshot).trace;
    std::string text;
    for (const StartSegment& segment : trace.header.start->segments) {
        text += segment.mapped.empty() ? "" : fmt::format("from {} ", raw(segment.range.address) / kMiB);
        for (const AddressRange& run : segment.memory()) {
            text += in_mebibytes(run) + ' ';
        }
        text += segment.is_small ? "small " : "";
        for (const AddressRange& block : segment.blocks) {
            text += fmt::format("[{}] ", in_mebibytes(block));
        }
    }
    return std::string(trim(text));
}

std::string ops_of(const json& snapshot) {
    const Trace trace = load_snapshot(snapshot).trace;
    std::string text;
    for (const Event& event : std::span(trace.events).subspan(trace.start_blocks)) {
        text += event.op == Op::Driver ? kDriverCallNames.at(raw(event.call())) : kOpNames.at(raw(event.op));
        text += event.op == Op::Mark ? fmt::format("({}) ", trace.text(event.name())) : " ";
    }
    return std::string(trim(text));
}

json mapped_at(std::uint64_t address, const std::vector<std::int64_t>& blocks) {
    json run = segment_at(address, blocks);
    run["is_expandable"] = true;
    return run;
}

} // namespace

TEST_CASE("a snapshot's start state is its final state with the history undone") {
    CHECK(start_of(snapshot_of({segment_at(100, {3, -17})}, "segment_alloc 100 20; alloc 100 3")).empty());
    CHECK(start_of(
              snapshot_of({segment_at(100, {3, 4, -13})}, "free 110 5; alloc 103 4; free 50 0.5; segment_free 50 2")) ==
          "100+20 [100+3] [110+5] 50+2 small [50+0.5]");
    // A free that was requested before the history began.
    CHECK(start_of(snapshot_of({segment_at(100, {-20})}, "free_completed 100 3")) == "100+20 [100+3]");
}

TEST_CASE("a block that is gone by the end gets back the surplus that it kept") {
    CHECK(start_of(snapshot_of({segment_at(100, {-20})}, "free 100 19")) == "100+20 [100+20]");
    CHECK(start_of(snapshot_of({segment_at(100, {-20})}, "free 100 18.5")) == "100+20 [100+18.5]");
    CHECK(start_of(snapshot_of({segment_at(100, {-5, 3, -12})}, "alloc 105 3; free 100 4.25")) == "100+20 [100+5]");
    CHECK(start_of(snapshot_of({segment_at(100, {-5, 3, -12})}, "free 100 4.25; alloc 105 3")) == "100+20 [100+4.25]");
    json unsplit = snapshot_of({segment_at(100, {-50})}, "free 100 40");
    unsplit["allocator_settings"]["max_split_size"] = 32 * kMiB;
    CHECK(start_of(unsplit) == "100+50 [100+50]");
}

TEST_CASE("an expandable segment starts at the lowest address that is mapped while it lasts") {
    CHECK(start_of(snapshot_of({mapped_at(100, {20}), mapped_at(140, {20})},
                               "segment_unmap 160 20; segment_map 100 20; alloc 100 20")) ==
          "from 100 140+40 [140+20]");
    CHECK(start_of(snapshot_of({mapped_at(100, {20})}, "segment_unmap 900 20; segment_map 100 20; alloc 100 20")) ==
          "from 900 900+20");
    CHECK(start_of(snapshot_of({}, "free 900 0.5; segment_unmap 900 20")) == "from 900 900+20 small [900+0.5]");
    CHECK(start_of(snapshot_of({}, "segment_unmap 900 6")) == "from 900 900+6 small");
}

TEST_CASE("a run of releases is a trim unless it is the allocator's retry") {
    const auto around = [](const std::string& release) {
        return ops_of(snapshot_of({segment_at(200, {30})}, release + "; segment_alloc 200 30; alloc 200 30"));
    };
    CHECK(around("segment_free 100 20; segment_free 50 2") == "release release trim reserve alloc");
    CHECK(around("segment_free 100 20 DeviceCachingAllocator::malloc") == "release reserve alloc");
    CHECK(around("segment_free 100 20 empty_cache; segment_free 50 2 DeviceCachingAllocator::malloc") ==
          "release trim release reserve alloc");
    CHECK(ops_of(snapshot_of({}, "segment_free 100 20; oom 1 30")) == "release alloc");
    CHECK(ops_of(snapshot_of({}, "segment_free 100 20 emptyCache; oom 1 30")) == "release trim alloc");
    CHECK(ops_of(snapshot_of({}, "segment_free 100 20 DeviceCachingAllocator::malloc")) == "release trim");
}

TEST_CASE("a snapshot's failures show the capacity and choose the device") {
    json snapshot =
        snapshot_of({segment_at(100, {20})}, "free 300 20; segment_free 300 20; alloc 100 20; snapshot 0 0");
    snapshot["device_traces"].push_back(history_of(""));
    snapshot["device_traces"].push_back(history_of("oom 5 30; segment_free 900 40 empty_cache; oom 7 90"));
    const LoadedTrace failed = load_snapshot(snapshot);
    CHECK(failed.devices == Words{"cuda:0", "cuda:2"});
    CHECK(failed.trace.header.device == "cuda:2");
    CHECK(failed.trace.header.capacity == 7_MiB);
    CHECK(failed.trace.header.facts.first_capacity == 45_MiB);
    CHECK_FALSE(load_snapshot(snapshot, "0").trace.header.capacity);
    CHECK_THROWS_WITH(load_snapshot(snapshot, "1"), has("unknown device '1'"));
}

TEST_CASE("a bare list of segments is a snapshot of the device that holds most") {
    json larger = segment_at(200, {40});
    larger["device"] = 3;
    const Trace trace = load_snapshot({segment_at(100, {20}), larger}).trace;
    CHECK(trace.header.device == "cuda:3");
    CHECK(trace.start_blocks == 1);
}

TEST_CASE("a snapshot's annotations are marks and its stacks name shared frames") {
    json snapshot = snapshot_of({segment_at(100, {3, 4, -13})}, "alloc 100 3 forward; alloc 103 4 forward");
    snapshot["device_traces"][0][1]["user_metadata"] = "cache";
    snapshot["external_annotations"] = json::parse(R"([{"name": "step", "stage": "END", "device": 0, "time_us": 2000},
        {"name": "other", "stage": "START", "device": 1, "time_us": 1}, {"name": "step", "stage": "START", "device": 0, "time_us": 1005}])");
    CHECK(ops_of(snapshot) == "alloc mark(step) alloc mark(end of step)");
    const Trace trace = load_snapshot(snapshot).trace;
    CHECK(trace.time(2) == Nanos{10'000});
    CHECK(trace.text(trace.detail(trace.events[2]).tag) == "cache");
    CHECK(trace.text(trace.detail(trace.events[2]).stack) == "[0]");
    CHECK(trace.header.frames == FrameTable{{{0, 1, 7}}, {"train.py", "forward"}});
}

TEST_CASE("a snapshot's allocator is its settings and what its segments show") {
    json snapshot = snapshot_of({segment_at(100, {20})}, "");
    CHECK(load_snapshot(snapshot).trace.header.allocator == "caching");
    // As where the option is not supported.
    snapshot["allocator_settings"] = json::parse(R"({"expandable_segments": true, "max_split_size": 134217728,
        "garbage_collection_threshold": 0.8, "roundup_power2_divisions": {"1": 2, "2": 2, "4": 8, "8": 0},
        "PYTORCH_CUDA_ALLOC_CONF": "pinned_num_register_threads:8, large_segment_size_mb:40"})");
    CHECK(load_snapshot(snapshot).trace.header.allocator ==
          "caching:max_split_size_mb=128,roundup_power2_divisions=[2:2,4:8,>:0],garbage_collection_threshold=0.8,large_"
          "segment_size_mb=40");
    json graph = segment_at(900, {20});
    graph["segment_pool_id"] = {0, 1};
    CHECK(load_snapshot(snapshot_of({mapped_at(100, {20}), graph}, "")).trace.header.allocator ==
          "caching:expandable_segments=True,expandable_private_pools=False");
}

TEST_CASE("a history that contradicts its snapshot is refused and the event is named") {
    const auto [history, event, cause] = GENERATE(table<const char*, int, const char*>({
        {"alloc 110 2", 0, "no free_completed follows"},
        {"alloc 100 3; alloc 100 3", 0, "no free_completed follows"},
        {"free_requested 110 2", 0, "no free_completed follows"},
        {"alloc 100 2", 0, "has 3145728 bytes later"},
        {"free_requested 110 2; free 110 2", 0, "freed again"},
        {"free 110 2; free 110 2", 1, "a block that overlaps it is live"},
        {"free 101 1", 1, "a block that overlaps it is live"},
        {"free 119 2", 1, "lies in no segment"},
        {"segment_alloc 100 20", 0, "live in this memory before"},
        {"segment_alloc 500 20", 0, "final segments lack it"},
        {"segment_map 100 20; alloc 100 3", 0, "final segments lack it"},
        {"snapshot 0 0; segment_free 90 20", 1, "held afterwards"},
    }));
    // With every action in it, skip_actions explains nothing.
    const std::string whole =
        history + std::string("; segment_alloc 900 20; alloc 900 4; free 900 4; segment_free 900 20");
    CHECK_THROWS_WITH(load_snapshot(snapshot_of({segment_at(100, {3, -17})}, whole)),
                      has(fmt::format("event {} of the history", event)) && has("contradicts itself") && has(cause));
}

TEST_CASE("a malformed snapshot is refused with the place and the cause") {
    const auto [pointer, value, message] = GENERATE(table<const char*, const char*, const char*>({
        {"/segments", "null", "not a PyTorch memory snapshot"},
        {"", "[1, 2]", "not a PyTorch memory snapshot"},
        {"", "[]", "the snapshot is empty"},
        {"/segments/1/address", "110000000", "segment 1: the snapshot contradicts itself"},
        {"/segments/0/total_size", "30000000", "its blocks have 20971520 bytes"},
        {"/segments/0/blocks/1/size", "99999999", "segment 0: block 1: the snapshot contradicts itself"},
        {"/segments/0/blocks/0/requested_size", "99999999", "shorter than its 'requested_size'"},
        {"/device_traces/0/0", "7", "event 0 of the history: it is an integer, not a dict"},
        {"/device_traces/0/0/size", "-4", "'size' is negative"},
        {"/device_traces/0/0/size", "18446744073709551615", "past the last address"},
        {"/device_traces/0/0/addr", R"("0x10")", "'addr' is a string"},
        {"/device_traces/0/0/frames", "[3]", "a frame is an integer"},
        {"/allocator_settings", R"({"roundup_power2_divisions": {"1": 3}})",
         "'allocator_settings': '3' is not a power"},
    }));
    json snapshot = snapshot_of({segment_at(100, {3, -17}), segment_at(200, {-20})}, "alloc 100 3");
    snapshot[json::json_pointer(pointer)] = json::parse(value);
    CHECK_THROWS_WITH(load_snapshot(snapshot), has(message));
}

TEST_CASE("a web page without a sound snapshot is told so") {
    const auto load_page = [](const std::string& script) {
        load_trace(Scratch().write("page", "<html><script>" + script));
    };
    CHECK_THROWS_WITH(load_page("hello"), has("holds no PyTorch memory snapshot"));
    CHECK_THROWS_WITH(load_page(R"(local_files = [{"base64": "gAJ9*"}])"), has("is not base64"));
    CHECK_THROWS_WITH(load_page(R"(local_files = [{"base64": "gAJ9)"), has("in this page: byte 3") && has("truncated"));
}

TEST_CASE("a start state in JSON Lines is checked") {
    const auto read_start = [](const std::string& segments) {
        return read_lines(R"({"format":"allocsim","start_state":{"segments":[)" + segments +
                          "]}}\n"
                          R"({"op":"free","id":"w"})")
            .trace;
    };
    const std::string block = R"({"id":"w","size":500,"addr":1024,"length":512})";
    const Trace trace = read_start(R"({"addr":1024,"size":2048,"queue":9,"blocks":[)" + block + "]}");
    CHECK(trace.start_blocks == 1);
    CHECK(trace.events.size() == 2);
    CHECK(trace.event_numbered(0) == 1);
    CHECK_THROWS_WITH(read_start(R"({"addr":1100,"size":2048,"blocks":[)" + block + "]}"),
                      has("line 1: start_state") && has("outside"));
    CHECK_THROWS_WITH(read_start(R"({"addr":0,"size":2048,"blocks":[)" + block + ',' + block + "]}"), has("overlaps"));
    CHECK_THROWS_WITH(read_start(R"({"addr":0,"size":2048},{"addr":2047,"size":1})"), has("overlaps"));
    CHECK_THROWS_WITH(
        read_start(R"({"addr":0,"size":4096,"mapped":[{"addr":2048,"size":2048}],"blocks":[)" + block + "]}"),
        has("outside"));
    CHECK_THROWS_WITH(read_start(R"({"addr":0,"size":2048,"blocks":[{"id":1,"size":9,"addr":0,"length":8}]})"),
                      has("shorter"));
    CHECK_THROWS_WITH(read_start("7"), has("not a list of objects"));
}

} // namespace allocsim::test
