#include "tests/support/project.hpp"
#include "tests/support/prose.hpp"
#include "tests/support/snapshots.hpp"

namespace allocsim::test {
namespace {

/// What must hold of every snapshot with a history. `died_at` is a size at which its program is known to have died.
void check_predictions(const std::string& path, std::uint64_t died_at = 0) {
    INFO(path);
    const json exact = any_json_of({"replay", path});
    const json spread = any_json_of({"replay", path, "-s", exact["strategy"]})["spread"];
    CHECK(spread["low"] <= exact["recorded"]["peak_reserved"]);
    CHECK(spread["high"] >= exact["recorded"]["peak_reserved"]);

    const json fit = json_of({"fit", path});
    const json& death = exact["fatal_oom"];
    CHECK(fit["capacity"] > died_at);
    CHECK((death.is_null() || fit["at_least"] == true));
    CHECK((death.is_null() || death["cause"] == "refused" || fit["capacity"] > exact["capacity"]));

    const json tuned = json_of({"tune", path});
    CHECK(tuned["baseline_needs"] == fit["capacity"]);
    CHECK(tuned["best_needs"] <= fit["capacity"]);
    CHECK(json_of({"replay", path, "--alloc-conf", tuned["env"], "--capacity",
                   fit["capacity"].dump()})["spread"]["failed_runs"] == 0);
}

/// Weights, and then that many training steps, the first of which makes the optimizer's state.
json training_snapshot(int steps, bool has_marks) {
    std::string history = "segment_alloc 1000 100; alloc 1000 100";
    for (int step = 0; step < steps; ++step) {
        history += step == 0 ? "; segment_alloc 800 60; alloc 800 60 forward; free 800 60; alloc 800 20 step"
                             : std::string(step == 1 ? "; segment_alloc 600 60" : "") +
                                   "; alloc 600 60 forward; free 600 60; alloc 820 12 step; free 820 12";
    }
    json snapshot = snapshot_of({segment_at(1000, {100}), segment_at(800, {20, -40})}, history);
    if (steps > 1) {
        snapshot["segments"].push_back(segment_at(600, {-60}));
    }
    for (json& event : snapshot["device_traces"][0]) {
        if (event["action"] != "alloc" || event.value("frames", json::array()).empty() ||
            event["frames"][0]["name"] != "step") {
            continue;
        }
        if (has_marks) {
            snapshot["external_annotations"].push_back(
                {{"name", "Optimizer.step#Adam.step"}, {"time_us", event["time_us"]}});
        } else {
            event["frames"][0]["filename"] = "/venv/site-packages/torch/optim/adam.py";
        }
    }
    return snapshot;
}

} // namespace

TEST_CASE("the spread from the default snapshot holds the real peak under each other setting") {
    const json all = json::parse(read_bytes(source_path("tests/data/h200/figures.json")));
    std::vector<double> widths;
    for (const auto& [name, figures] : all.items()) {
        if (name.starts_with("record_stream")) {
            continue;
        }
        INFO(name);
        std::string conf = figures["conf"];
        conf += figures["fraction"].is_null() ? "" : ",per_process_memory_fraction:" + figures["fraction"].dump();
        const json spread =
            json_of({"replay", h200_snapshot("default"), "--alloc-conf", conf, "--capacity", "150109880320"},
                    figures["ran_out"] ? 1 : 0)["spread"];
        CHECK(spread["failed_runs"] == (figures["ran_out"] ? spread["runs"] : json(0)));
        if (!figures["ran_out"]) {
            CHECK(spread["low"] <= figures["peak_reserved"]);
            CHECK(spread["high"] >= figures["peak_reserved"]);
            widths.push_back(spread["high"].get<double>() / spread["low"].get<double>() - 1);
        }
    }
    REQUIRE(widths.size() == 10);
    std::ranges::sort(widths);
    CHECK(widths[5] <= 0.03);
}

TEST_CASE("no prediction contradicts a snapshot of the H200") {
    const json all = json::parse(read_bytes(source_path("tests/data/h200/figures.json")));
    for (const auto& [name, figures] : all.items()) {
        const double limit = figures["ran_out"] ? figures["fraction"].get<double>() * 150'109'880'320.0 : 0;
        check_predictions(h200_snapshot(name), static_cast<std::uint64_t>(std::ceil(limit)));
    }
}

TEST_CASE("no prediction contradicts a public snapshot") {
    const std::string manifest = public_path("manifest.json");
    for (const json& entry : manifest.empty() ? json::array() : json::parse(read_bytes(manifest))) {
        if (entry["format"] == "pytorch-snapshot" && entry["allocs"] > 0) {
            check_predictions(public_path(entry["file"]));
        }
    }
}

TEST_CASE("no prediction contradicts a generated snapshot") {
    const Scratch folder;
    const ProgramResult written = run_script(
        R"(python3 -B "$1" "$2" --only age rising tight tight-expandable tight-max-split fraction collection pools-ending-tight cut cut-before-retry cut-expandable-before-retry cut-age-tight)",
        {source_path("tests/snapshots/write_cases.py"), folder.path("")});
    INFO(written.err);
    REQUIRE(written.status == 0);
    const json cases = json::parse(read_bytes(folder.path("cases.json")));
    REQUIRE(cases.size() == 12);
    for (const json& one : cases) {
        const std::string path = folder.path(one["file"].get<std::string>());
        check_predictions(path);
        // The same program, dying at its last failure.
        if (one["ooms"] > 0) {
            const std::string dead = folder.path("dead.jsonl");
            REQUIRE(
                run_script(R"(allocsim convert "$1" - | tac | sed -n '/"failed":true/,$p' | tac >"$2")", {path, dead})
                    .status == 0);
            check_predictions(dead, one["name"] == "fraction-0" ? 0 : one["capacity"].get<std::uint64_t>());
        }
    }
}

TEST_CASE("a size at which the program died is never said to fit") {
    const std::string path = h200_snapshot("oom");
    for (const char* capacity : {"794MiB", "880MiB", "900MiB", "905MiB"}) {
        INFO(capacity);
        const json report = json_of({"replay", path, "--capacity", capacity}, 1);
        CHECK(report["oom"] > 0);
        CHECK(report["spread"]["failed_runs"] > 0);
        CHECK(report["fidelity"].is_null());
    }
    // This limit is above every segment, so it would have changed nothing.
    CHECK(json_of({"fit", path, "--alloc-conf", "max_split_size_mb:512"})["capacity"] ==
          json_of({"fit", path})["capacity"]);
    CHECK(json_of({"replay", path, "-s", "caching"}, 1)["fatal_oom"]["cause"] == "refused");
    CHECK_THAT(prose_of({"fit", path}), has("caching needs at least"));

    const json tuned = json_of({"tune", path, "--capacity", "900MiB"});
    CHECK(tuned["baseline"]["oom"] > 0);
    CHECK(tuned["improves"] == true);
    CHECK(tuned["best"]["spread"]["failed_runs"] == 0);
    CHECK_THAT(prose_of({"tune", path, "--capacity", "900MiB"}), has("at least") && !has("keep it"));
    CHECK_THAT(prose_of({"compare", path}), has("needs at least 906.0 MiB") && !has("Best"));
}

TEST_CASE("a failure that no model reproduces still rules its size out") {
    const Scratch scratch;
    const std::string path =
        scratch.write("t.jsonl", R"({"format":"allocsim","version":1,"allocator":"direct","capacity":300}
{"op":"alloc","id":1,"size":100}
{"op":"alloc","id":2,"size":100,"failed":true}
)");
    CHECK(json_of({"replay", path}, 1)["overruled"] == true);
    CHECK(json_of({"replay", path, "-s", "lds"})["overruled"] == false);
    const json fit = json_of({"fit", path});
    CHECK(fit["capacity"] == 302);
    CHECK(fit["results"][0]["failure"]["cause"] == "recorded");
}

TEST_CASE("only the allocator that a trace names gets a spread, and a given order gets one run") {
    const std::string path = h200_snapshot("default");
    const json spread = json_of({"replay", path, "-s", "caching", "--jobs", "1"});
    CHECK(spread["spread"]["runs"] == 18);
    CHECK(spread == json_of({"replay", path, "-s", "caching", "--jobs", "5"}));
    const json falling = json_of({"replay", path, "-s", "caching", "--address-order", "falling"});
    CHECK(falling["spread"].is_null());
    CHECK(falling["digest"] == spread["digest"]);
    CHECK(json_of({"replay", path, "-s", "bfc"})["spread"].is_null());
    CHECK(json_of({"replay", path})["spread"].is_null());
    CHECK(json_of({"replay", two_queues(), "-s", "caching"})["spread"].is_null());
}

TEST_CASE("a start state that a device cannot hold is flushed, and fails if that is not enough") {
    const Scratch scratch;
    const std::string path = scratch.write(
        "s.pickle", pickled(snapshot_of({segment_at(100, {12, 12, -76}), segment_at(300, {-200})}, "alloc 112 12")));
    const json roomy = json_of({"replay", path, "--capacity", "100MiB"});
    CHECK(roomy["spread"]["high"] == 100 * kMiB);
    const json tight = json_of({"replay", path, "--capacity", "99MiB"}, 1);
    CHECK(tight["spread"]["failed_runs"] == 1);
    CHECK(tight["violation_count"] == 0);
    CHECK(json_of({"fit", path})["capacity"] == 100 * kMiB);
}

TEST_CASE("one training step gives only a lower bound") {
    const Scratch scratch;
    const bool has_marks = GENERATE(false, true);
    const std::string one = scratch.write("one.pickle", pickled(training_snapshot(1, has_marks)));
    const std::string three = scratch.write("three.pickle", pickled(training_snapshot(3, has_marks)));
    const json first = json_of({"fit", one});
    const json steady = json_of({"fit", three});
    CHECK(first["capacity"] < steady["capacity"]);
    CHECK(first["at_least"] == true);
    CHECK(steady["at_least"] == false);
    for (const Words& run :
         {Words{"fit", one}, Words{"tune", one}, Words{"compare", one}, Words{"replay", one, "-s", "caching"}}) {
        CHECK_THAT(prose_of(run), has("at least") && has("too few steps"));
    }
    CHECK(json_of({"fit", h200_snapshot("default")})["at_least"] == false);
}

TEST_CASE("a snapshot without history answers no question about size or settings") {
    const Scratch scratch;
    const std::string path = scratch.write("s.pickle", pickled(snapshot_of({segment_at(100, {3, -97})}, "")));
    CHECK(json_of({"fit", path}, 1)["capacity"].is_null());
    CHECK(json_of({"tune", path})["improves"] == false);
    for (const char* command : {"fit", "tune", "compare"}) {
        CHECK_THAT(prose_of({command, path}), has("cannot") && has("_record_memory_history") && !has("ALLOC_CONF"));
    }
}

TEST_CASE("fit says yes or no for a GPU, after an allowance") {
    const std::string path = h200_snapshot("expandable");
    const std::uint64_t needs = json_of({"fit", path})["capacity"];
    CHECK(json_of({"fit", path, "--gpu", "24GB"})["gpu"] == json{{"size", 24'000'000'000},
                                                                 {"allowance", 1024 * kMiB},
                                                                 {"fits", true},
                                                                 {"margin", 24'000'000'000 - 1024 * kMiB - needs}});
    const json small = json_of({"fit", path, "--gpu", "2GiB"}, 1)["gpu"];
    CHECK(small["fits"] == false);
    CHECK(small["margin"] == static_cast<std::int64_t>(1024 * kMiB - needs));
    CHECK_THAT(prose_of({"fit", path, "--gpu", "2GiB"}), has("No: ") && has("allowance of 1.00 GiB"));
    CHECK_THAT(prose_of({"fit", path, "--gpu", "2GiB", "--allowance", "512MiB"}), has("Yes: ") && has("The margin is"));
    CHECK(run_program({"fit", path, "--allowance", "1GiB"}).status == 2);
}

TEST_CASE("after an inexact replay the recording keeps its own figure") {
    const Scratch scratch;
    const std::string path = scratch.write(
        "s.pickle",
        pickled(snapshot_of({segment_at(100, {-60}), segment_at(200, {30})},
                            "segment_alloc 100 60; alloc 100 60; free 100 60; segment_alloc 200 30; alloc 200 30")));
    const json recording = json_of({"compare", path})["results"][0];
    CHECK(recording["peak_reserved"] == 60 * kMiB);
    CHECK(recording["recorded"]["peak_reserved"] == 90 * kMiB);
    CHECK_THAT(run_script(R"(allocsim compare "$1" | tr -s ' ')", {path}).out,
               has("the recording 90.0 MiB") && has("an inexact replay 60.0 MiB"));
    CHECK(json_of({"replay", path, "-s", "caching"})["spread"]["high"] == 90 * kMiB);
}

TEST_CASE("a saving counts from the recording, and the winner needs no more than the baseline") {
    const std::string retried = public_path("pytorch/retry-flush.pickle");
    if (retried.empty()) {
        return;
    }
    const json footprint = json_of({"tune", retried, "--aim", "footprint"});
    CHECK(footprint["improves"] == false);
    CHECK(footprint["saves"]["footprint"] == 0);
    const std::string growing = public_path("pytorch/train-growing.pickle.zst");
    CHECK(run_program({"replay", growing, "--alloc-conf", json_of({"tune", growing})["env"], "--capacity", "52GiB"})
              .status == 0);
    CHECK(json_of({"tune", growing, "--aim", "footprint"})["best_needs"] > raw(52_GiB));
}

TEST_CASE("a profile and a log default to the allocator that they were made under") {
    const std::string profile = source_path("traces/samples/gpt_small.kineto.json.gz");
    const auto strategy_of = [](const Words& arguments) {
        return any_json_of(arguments)["strategy"].get<std::string>();
    };
    CHECK_THAT(strategy_of({"replay", source_path("tests/data/cases/rmm-ceiling.csv")}), has("rmm-pool"));
    CHECK(json_of({"fit", source_path("tests/data/cases/rmm-ceiling.csv")})["at_least"] == true);
    // That sample is of the CPU.
    CHECK_THAT(strategy_of({"replay", profile}), has("tlsf"));
    const Scratch scratch;
    const std::string late = scratch.write("late.json", R"({"traceEvents": [{"name": "[memory]", "ts": 1, "args":
    {"Device Type": 1, "Device Id": 0, "Addr": 512, "Bytes": 512, "Total Allocated": 2048, "Total Reserved": 2097152}}]})");
    const json on_gpu = json_of({"replay", late});
    CHECK_THAT(on_gpu["strategy"].get<std::string>(), has("caching"));
    CHECK(on_gpu["recorded"]["peak_reserved"] == 2 * kMiB);
    CHECK_THAT(on_gpu["trace"]["warnings"].dump(), has("began after 1.50 KiB was allocated"));
    if (const std::string owl = public_path("kineto/h100_owlv2.json.zst"); !owl.empty()) {
        const json fit = json_of({"fit", owl});
        const json& report = fit["results"][0]["report"];
        CHECK_THAT(report["strategy"].get<std::string>(), has("caching"));
        CHECK(report["recorded"]["peak_reserved"] == 3434 * kMiB);
        CHECK(fit["capacity"] > 3400 * kMiB);
        CHECK_THAT(report["trace"]["warnings"].dump(), has("began after 874.9 MiB was allocated"));
        CHECK_THAT(prose_of({"compare", owl}), has("for context") && !has("Best"));
    }
}

} // namespace allocsim::test
