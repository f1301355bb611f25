#include "tests/support/prose.hpp"
#include "tests/support/snapshots.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

json exact_fidelity(const json& allocs, const json& driver_events) {
    return {{"allocs", allocs},
            {"allocs_matched", allocs},
            {"driver_events", driver_events},
            {"driver_events_matched", driver_events},
            {"first_difference", nullptr}};
}

json report_of(Words arguments) {
    arguments.insert(arguments.begin(), "replay");
    return any_json_of(arguments);
}

json without_format(json report) {
    report["trace"].erase("format");
    return report;
}

void check_conversions(const std::string& snapshot, const std::string& device, const json& exact) {
    const Scratch scratch;
    REQUIRE(run_program({"convert", snapshot, scratch.path("t.jsonl"), "--device", device}).status == 0);
    REQUIRE(run_program({"convert", scratch.path("t.jsonl"), scratch.path("t.atb")}).status == 0);
    CHECK(without_format(report_of({scratch.path("t.atb")})) == without_format(exact));
    CHECK(without_format(report_of({scratch.path("t.atb"), "-s", "caching", "--address-order", "rising"})) ==
          without_format(report_of({snapshot, "--device", device, "-s", "caching", "--address-order", "rising"})));
}

void check_written_case(const Scratch& folder, const json& expected) {
    const std::string path = folder.path(expected["file"].get<std::string>());
    const std::string device = expected["device"].dump();
    const json report = report_of({path, "--device", device});
    CHECK(report["violation_count"] == 0);
    if (expected["exact"]) {
        CHECK(report["fidelity"] == exact_fidelity(expected["allocs"], expected["driver_events"]));
        CHECK(report["oom"] == expected["ooms"]);
        CHECK(report["peak_requested"] == expected["peak_requested"]);
        CHECK(report["peak_reserved"] == expected["peak_reserved"]);
        CHECK_THAT(report["strategy"].get<std::string>(), has("tie=" + expected["tie"].get<std::string>()));
    }
    if (const json& what_if = expected["what_if"]; !what_if.is_null()) {
        Words arguments = what_if["args"];
        arguments.insert(arguments.end(), {path, "--device", device, "--placements", folder.path("out.csv")});
        CHECK(report_of(arguments)["peak_reserved"] == what_if["peak_reserved"]);
        // As one boolean, so that a failure does not print both files.
        const bool is_same =
            read_bytes(folder.path("out.csv")) == read_bytes(folder.path(what_if["placements"].get<std::string>()));
        CHECK(is_same);
    } else {
        check_conversions(path, device, report);
    }
}

void check_public_device(const std::string& path, const json& figures) {
    const std::string device = figures["device"].dump();
    const json report = report_of({path, "--device", device});
    std::uint64_t driver_events = 0;
    for (const char* key : {"segment_allocs", "segment_frees", "segment_maps", "segment_unmaps"}) {
        driver_events += figures[key].get<std::uint64_t>();
    }
    CHECK(report["fidelity"] == exact_fidelity(figures["allocs"], driver_events));
    CHECK(report["peak_requested"] == figures["peak_requested"]);
    CHECK(report["peak_reserved"] == figures["peak_reserved"]);
    CHECK(report["oom"] == figures["ooms"]);
    CHECK(report["violation_count"] == 0);
    check_conversions(path, device, report);
}

/// Two segments held at the start, one of them idle; then a request that must be refused once, and one that fails.
json retry_then_failure() {
    return snapshot_of({segment_at(300, {3, -17}), segment_at(100, {30})},
                       "segment_free 200 20 DeviceCachingAllocator::malloc; segment_alloc 100 30; alloc 100 30 "
                       "forward; oom 10 28 backward");
}

} // namespace

TEST_CASE("snapshots of an independent model replay exactly and as what-ifs") {
    const Scratch folder;
    const ProgramResult written =
        run_script(R"(python3 -B "$1" "$2")", {source_path("tests/snapshots/write_cases.py"), folder.path("")});
    INFO(written.err);
    REQUIRE(written.status == 0);
    const json cases = json::parse(read_bytes(folder.path("cases.json")));
    REQUIRE(cases.size() >= 50);
    for (const json& expected : cases) {
        INFO(expected["name"]);
        check_written_case(folder, expected);
    }
}

TEST_CASE("public snapshots replay exactly and predict each other") {
    const std::string folder = source_path("../shared/public/");
    if (!std::filesystem::exists(folder + "manifest.json")) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    for (const json& entry : json::parse(read_bytes(folder + "manifest.json"))) {
        if (entry["format"] == "pytorch-snapshot") {
            INFO(entry["file"]);
            check_public_device(folder + entry["file"].get<std::string>(), entry);
            for (const json& other : entry.value("other_devices", json::array())) {
                check_public_device(folder + entry["file"].get<std::string>(), other);
            }
        }
    }
    const std::string snapshots = folder + "pytorch/";
    CHECK(report_of({snapshots + "xl128-default.pickle.gz", "-s",
                     "caching:expandable_segments=True"})["peak_reserved"] == 13122 * kMiB);
    CHECK(report_of({snapshots + "xl128-expandable.pickle.zst", "-s", "caching"})["peak_reserved"] == 13246 * kMiB);
    const json failure = report_of({snapshots + "oom-expandable-3-gpus.pickle.zst"});
    CHECK(failure["trace"]["device"] == "cuda:1");
    CHECK(failure["capacity"] == 84'298'432'512);
    CHECK(failure["first_oom"]["short_by"] == 84'063'351'764 + 5'308'694'528 - 84'298'432'512);
}

TEST_CASE("an exact replay adopts the start and fails where the recording did") {
    const Scratch scratch;
    const std::string path = scratch.write("s.pickle", pickled(retry_then_failure()));
    const json report = json_of({"replay", path, "--placements", scratch.path("out.csv")}, 1);
    CHECK(report["fidelity"] == exact_fidelity(1, 2));
    CHECK(report["trace"]["allocs"] == 2);
    CHECK(report["trace"]["start_blocks"] == 1);
    CHECK(report["trace"]["warnings"].empty());
    CHECK(report["driver"]["reserves"] == 1);
    CHECK(report["capacity"] == 60 * kMiB);
    CHECK(report["first_oom"]["event"] == 3);
    CHECK(report["first_oom"]["short_by"] == kMiB);
    CHECK(report["may_be_too_low"] == false);
    CHECK(read_bytes(scratch.path("out.csv")) == "id,status,segment,offset,length\n1,ok,2,0,31457280\n2,oom,,,\n");
    CHECK_THAT(run_program({"replay", path}).out, has("Exact replay: 1 of 1 addresses and 2 of 2 driver calls") &&
                                                      has("the real failure") &&
                                                      has("The request: train.py:7 (backward)"));
}

TEST_CASE("a what-if starts cold at the recorded capacity and says that it may be too low") {
    const Scratch scratch;
    const std::string path = scratch.write("s.pickle", pickled(retry_then_failure()));
    const Words option =
        GENERATE(Words{"-s", "caching"}, Words{"--alloc-conf", "max_split_size_mb:64"}, Words{"--capacity", "60MiB"});
    const json report = json_of({"replay", path, option[0], option[1]}, 1);
    CHECK(report["fidelity"].is_null());
    CHECK(report["capacity"] == 60 * kMiB);
    CHECK(report["driver"]["releases"] == 0);
    CHECK(report["may_be_too_low"] == true);
    CHECK_THAT(report["trace"]["warnings"][0].get<std::string>(),
               has("may be too low") && has("mid-run") && has("ran out of memory"));
}

TEST_CASE("a cold start asks for the first blocks in the driver's order of segments") {
    const Scratch scratch;
    const std::string path =
        scratch.write("s.pickle", pickled(snapshot_of({segment_at(100, {12, 8}), segment_at(200, {30})}, "")));
    const auto rows = [&](const char* order) {
        return run_program({"replay", path, "-s", "best-fit", "--address-order", order, "--placements", "-"}).out;
    };
    CHECK_THAT(rows("falling"), has("\n-1,ok,0,0,31457280\n-2,ok,0,31457280,12582912\n-3,"));
    CHECK_THAT(rows("rising"), has("\n-2,ok,0,0,12582912\n-3,ok,0,12582912,8388608\n-1,"));
}

TEST_CASE("a capacity alone keeps the recorded settings and a named strategy starts from the defaults") {
    json snapshot = retry_then_failure();
    snapshot["allocator_settings"]["max_split_size"] = 64 * kMiB;
    const Scratch scratch;
    const std::string path = scratch.write("s.pickle", pickled(snapshot));
    CHECK_THAT(json_of({"replay", path, "--capacity", "1GiB"})["strategy"].get<std::string>(),
               has("max_split_size_mb=64"));
    CHECK_THAT(json_of({"replay", path, "-s", "caching"}, 1)["strategy"].get<std::string>(),
               has("max_split_size_mb=none"));
    CHECK(run_program({"replay", path, "-s", "tlsf", "--alloc-conf", "max_split_size_mb:64"}).status == 2);
}

TEST_CASE("a replay that leaves its recording is not corrected and says where") {
    const Scratch scratch;
    const auto replayed = [&](const json& snapshot) {
        return json_of({"replay", scratch.write("s.pickle", pickled(snapshot))});
    };
    // No best fit skips the start of an empty segment; nor then does the second block go there.
    const json misplaced = replayed(snapshot_of({segment_at(100, {4, 4, -12})}, "alloc 104 4; alloc 100 4"));
    CHECK(misplaced["fidelity"]["allocs_matched"] == 0);
    CHECK(misplaced["fidelity"]["first_difference"] ==
          json{{"event", 0}, {"recorded", "a block at 0x6800000"}, {"replayed", "a block at 0x6400000"}});
    CHECK_THAT(misplaced["trace"]["warnings"][0].get<std::string>(),
               has("first differs from the recording at event 0"));

    // It finds the recording again where the heaps agree.
    const json fidelity =
        replayed(snapshot_of({segment_at(100, {30})},
                             "segment_alloc 200 20; alloc 208 4; free 208 4; alloc 212 4; free 212 4; segment_free 200 "
                             "20 DeviceCachingAllocator::malloc; segment_alloc 100 30; alloc 100 30"))["fidelity"];
    CHECK(fidelity["allocs_matched"] == 1);
    CHECK(fidelity["driver_events_matched"] == 3);
}

TEST_CASE("a recorded failure on a device with room has a ceiling only if the file shows one") {
    const Scratch scratch;
    json snapshot = snapshot_of({segment_at(100, {20})}, "oom 500 300");
    CHECK(json_of({"replay", scratch.write("s", pickled(snapshot))}, 1)["first_oom"]["cause"] == "refused");
    snapshot["allocator_settings"]["PYTORCH_CUDA_ALLOC_CONF"] = "per_process_memory_fraction:0.5";
    const std::string named = scratch.write("named", pickled(snapshot));
    const json failure = json_of({"replay", named}, 1)["first_oom"];
    CHECK(failure["cause"] == "capacity");
    CHECK(failure["ceiling"] == 260 * kMiB);
    CHECK(json_of({"replay", named, "--gpu", "600MiB"}, 1)["first_oom"]["ceiling"] == 300 * kMiB);
    CHECK_THAT(prose_of({"compare", named}), has("None of these PyTorch settings serves"));
}

TEST_CASE("each failure is judged by what the device had then") {
    const Scratch scratch;
    const json report = json_of(
        {"replay",
         scratch.write("s", pickled(snapshot_of({segment_at(100, {20}), segment_at(200, {30})},
                                                "oom 100 110; segment_alloc 200 30; alloc 200 30; oom 10 40")))},
        1);
    CHECK(report["capacity"] == 60 * kMiB);
    CHECK(report["first_oom"]["short_by"] == 10 * kMiB);
    CHECK(report["fatal_oom"]["short_by"] == 30 * kMiB);
}

TEST_CASE("a small request in an error's handler does not make a failure survived") {
    const Scratch scratch;
    const auto fatal_after = [&](const std::string& size) {
        const json snapshot = snapshot_of({segment_at(100, {-20}), segment_at(200, {-2})}, "");
        json changed = snapshot;
        changed["device_traces"][0] = history_of(fmt::format("oom 10 500; alloc {0}; free {0}", size));
        return json_of({"replay", scratch.write("s", pickled(changed))}, 1)["fatal_oom"];
    };
    CHECK(!fatal_after("200 0.01").is_null());
    CHECK(fatal_after("100 4").is_null());
}

TEST_CASE("a history without its segment events still shows its requests") {
    const Scratch scratch;
    const std::string path =
        scratch.write("s", pickled(snapshot_of({segment_at(100, {30})}, "alloc 200 50; free 200 50; alloc 100 30")));
    const json report = json_of({"replay", path});
    CHECK(report["peak_requested"] == 50 * kMiB);
    CHECK(report["fidelity"].is_null());
    CHECK(report["recorded"].is_null());
    CHECK_THAT(report["trace"]["warnings"].dump(), has("skip_actions"));
}

TEST_CASE("a recorded retry makes a what-if ask for the capacity") {
    const Scratch scratch;
    const std::string path = scratch.write(
        "s.pickle",
        pickled(snapshot_of({segment_at(100, {30})},
                            "segment_free 200 20 DeviceCachingAllocator::malloc; segment_alloc 100 30; alloc 100 30")));
    CHECK(json_of({"replay", path})["trace"]["recorded_retries"] == 1);
    const json retry = json_of({"replay", path})["explanation"]["retries"].at(0);
    CHECK(std::tuple{retry["event"], retry["size"], retry["released"]} == std::tuple{2, 30 * kMiB, 20 * kMiB});
    CHECK_THAT(prose_of({"replay", path}), has("20.0 MiB for 30.0 MiB at event 2"));
    const ProgramResult comparison = run_program({"compare", path});
    CHECK_THAT(comparison.err, has("may be too high") && has("at least 30MiB"));
    CHECK_THAT(comparison.out, has("give --capacity"));
    CHECK_THAT(run_program({"compare", path, "--capacity", "30MiB"}).err, !has("too high"));
}

TEST_CASE("a snapshot without history has a breakdown and a hint") {
    const Scratch scratch;
    const std::string path =
        scratch.write("s.pickle", pickled(snapshot_of({segment_at(100, {3, -17}), segment_at(200, {-2})}, "")));
    const json report = json_of({"replay", path});
    CHECK(report["at_peak"]["stranded"] == 17 * kMiB);
    CHECK(report["at_peak"]["idle"] == 2 * kMiB);
    CHECK_THAT(report["trace"]["warnings"][0].get<std::string>(), has("_record_memory_history"));
    CHECK_THAT(run_program({"info", path}).out, has("_record_memory_history"));

    const std::string idle = scratch.write("idle.pickle", pickled(snapshot_of({segment_at(100, {-20})}, "")));
    CHECK(json_of({"replay", idle})["at_peak"]["idle"] == 20 * kMiB);
    CHECK(json_of({"compare", idle})["results"][1]["peak_reserved"] == 0);
}

TEST_CASE("compare shows a recording and its cold twin and PyTorch's settings above the rest") {
    const Scratch scratch;
    const std::string path = scratch.write(
        "s.pickle",
        pickled(snapshot_of({segment_at(100, {-60}), segment_at(200, {80})},
                            "segment_alloc 100 60; alloc 100 60; free 100 60; segment_alloc 200 80; alloc 200 80")));
    const json comparison = json_of({"compare", path});
    std::string roles;
    for (const json& row : comparison["rows"]) {
        roles += row["role"].get<std::string>().substr(0, 1);
    }
    CHECK(roles == "rcaaaaooooooooo");
    CHECK(comparison["results"][0] == json_of({"replay", path}));
    CHECK(comparison["results"][1] == json_of({"replay", path, "-s", "caching"}));
    CHECK(comparison["rows"][0]["rank"].is_null());
    CHECK_THAT(run_program({"compare", path}).out,
               has("Save 60.0 MiB (42.9%) with PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"));

    const json named = json_of({"compare", path, "-s", "tlsf", "--alloc-conf", "expandable_segments:True"});
    CHECK(ranking(named) == Words{"caching", "tlsf"});
    CHECK(named["references"] == json{comparison["results"][0], comparison["results"][1]});
}

TEST_CASE("a bad snapshot exits 2") {
    const Scratch scratch;
    const ProgramResult result =
        run_program({"replay", scratch.write("cut.pickle", pickled(retry_then_failure()).substr(0, 99))});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has("cut.pickle: byte ") && has("truncated"));
}

} // namespace allocsim::test
