#include "sim/render/text/phrases.hpp"
#include "sim/studies/tune/tuning.hpp"
#include "tests/support/prose.hpp"
#include "tests/support/snapshots.hpp"
#include "tests/support/traces.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {
namespace {

std::string sample_to_tune(const std::string& name) { return source_path("traces/samples/" + name + ".jsonl.zst"); }
std::string last_line_of(const std::string& text) {
    const std::size_t start = text.rfind('\n', text.size() - 2) + 1;
    return text.substr(start, text.size() - start - 1);
}

/// Every strategy of the space that serves the case, run to its end.
std::vector<Expense> expenses_of_all(const TuningCase& one) {
    const SettingSpace space({&one, 1}, Keys::LongStanding);
    std::vector<Expense> expenses;
    for (const Setting& setting : space.all()) {
        for (const StrategyChoice& strategy : space.strategies(setting)) {
            if (const Report report = replay(one.trace(), strategy, one.options); !report.has_finding()) {
                expenses.push_back(expense_of(report.metrics));
            }
        }
    }
    return expenses;
}

} // namespace

TEST_CASE("tune saves memory on the samples with a line that replays") {
    using Goal = std::tuple<std::string, std::string, std::uint64_t, std::uint64_t>;
    const auto [sample, spec, before, after] =
        GENERATE(Goal{"gpt_train_varlen", "caching", 416, 376}, Goal{"resnet_train", "caching", 228, 206},
                 Goal{"decode_kv_cache", "caching", 138, 126},
                 Goal{"decode_kv_cache", "caching:expandable_segments=False", 138, 126});
    const json tuned = json_of({"tune", sample_to_tune(sample), "-s", spec, "--aim", "footprint"});
    CHECK(tuned["baseline"]["peak_footprint"] == before * kMiB);
    CHECK(tuned["best"]["peak_footprint"] <= after * kMiB);
    CHECK(tuned["best"]["verified"] == true);
    CHECK(tuned["best"] == json_of({"replay", sample_to_tune(sample), "--alloc-conf", tuned["env"]}));
}

TEST_CASE("dropping settings early loses none of the front") {
    const PreparedTrace prepared(load_trace(h200_snapshot("default"), {}));
    const Bytes capacity = GENERATE(Bytes{kUnknownCapacity}, 1300_MiB);
    const TuningCase one = tuning_case("", prepared, {.device = {.capacity = capacity}, .spreads = false},
                                       StrategyChoice("caching"), std::nullopt);
    const FitOptions search{.step = 64_MiB, .ceiling = 4_GiB};
    const std::vector<Expense> all = expenses_of_all(one);
    const Tuning tuning = tune({&one, 1}, {capacity != kUnknownCapacity ? Aim::Time : Aim::Footprint, search});
    CHECK(tuning.front.dropped > 0);
    for (const Expense& expense : all) {
        const bool is_beaten = std::ranges::any_of(all, [&](const Expense& rival) { return rival.beats(expense); });
        CHECK(std::ranges::count(tuning.front.settings, expense, &Tradeoff::expense) == (is_beaten ? 0 : 1));
    }
    REQUIRE(tuning.front.settings.size() > 1);
    const Expense best = expense_of(tuning.cases[0].best.metrics);
    CHECK(std::ranges::none_of(all, [&](const Expense& rival) {
        return capacity == kUnknownCapacity ? rival.footprint < best.footprint : rival.time < best.time;
    }));

    const Tuning stepwise = tune({&one, 1}, {.search = search, .effort = 0});
    CHECK(!stepwise.is_exhaustive);
    CHECK(stepwise.cases[0].best.metrics.peak_footprint == 1214_MiB);
}

TEST_CASE("tune prints the same bytes for any number of jobs") {
    const auto output = [](const char* jobs) {
        return run_program({"tune", h200_snapshot("collection"), "--json", "--jobs", jobs}).out;
    };
    CHECK_THAT(output("1"), has("\"dropped\""));
    CHECK(output("1") == output("7"));
}

TEST_CASE("a snapshot's baseline is its recorded settings and its conditions are kept") {
    const std::string path = h200_snapshot("collection");
    const json tuned = json_of({"tune", path, "-s", "caching:expandable_segments=false,tie=age"});
    CHECK(tuned["varied"] == json{"max_split_size_mb", "roundup_power2_divisions"});
    for (const char* report : {"baseline", "best"}) {
        CHECK_THAT(tuned[report]["strategy"].get<std::string>(),
                   has("threshold=0.6") && has("tie=age") && !has("collection_start=default"));
    }
    CHECK_THAT(tuned["env"].get<std::string>(),
               has("expandable_segments:False") && has("threshold:0.6") && !has("tie") && !has("collection_start"));

    const json split = json_of({"tune", h200_snapshot("max_split")});
    CHECK(split["baseline"] == json_of({"replay", h200_snapshot("max_split"), "--alloc-conf", "max_split_size_mb:32"}));
    CHECK(split["env"] == "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
}

TEST_CASE("recent keys are tried only when asked for or recorded") {
    const auto varied = [](const Words& arguments) { return json_of(arguments)["varied"].dump(); };
    const std::string fixed = "caching:max_split_size_mb=none,roundup_power2_divisions=0";
    CHECK(varied({"tune", h200_snapshot("default"), "-s", fixed}) == R"(["expandable_segments"])");
    CHECK_THAT(varied({"tune", h200_snapshot("default"), "-s", fixed, "--all-keys"}), has("large_segment_size_mb"));
    CHECK_THAT(varied({"tune", h200_snapshot("large_segment"), "-s", fixed}), has("large_segment_size_mb"));
    const json split = json_of({"tune", h200_snapshot("default"), "-s", "caching:max_split_size_mb=512"});
    CHECK_THAT(split["front"].dump(), !has("expandable_segments=True"));
    CHECK(split["varied"] == json{"roundup_power2_divisions"});
    const std::string text = run_program({"tune", h200_snapshot("default"), "-s", "caching:max_split_size_mb=128"}).out;
    CHECK_THAT(text, has("expandable_segments was not tried"));
    CHECK_THAT(run_program({"tune", h200_snapshot("collection")}).out, has("keeps its memory fraction"));
}

TEST_CASE("the line to paste is in PyTorch's spelling and survives a shell") {
    const auto line = [](std::string_view spec) { return setting_line(StrategyChoice(spec), {}); };
    CHECK(line("caching:tie=age,max_split_size_mb=none,large_segment_size_mb=20") == "PYTORCH_CUDA_ALLOC_CONF=");
    CHECK(line("caching:expandable_segments=1,max_split_size_mb=1k") ==
          "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True,max_split_size_mb:1000");
    const std::string pasted = line("caching:roundup_power2_divisions=[8:1,>:4]");
    CHECK(run_script(pasted + "; echo \"$PYTORCH_CUDA_ALLOC_CONF\"").out == "roundup_power2_divisions:[8:1,>:4]\n");
    CHECK(last_line_of(run_program({"tune", h200_snapshot("default")}).out) ==
          "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
}

TEST_CASE("tune says when nothing beats the baseline or nothing can help") {
    const Scratch scratch;
    const std::string path = scratch.write("one.jsonl", R"({"op":"alloc","id":1,"size":41943040})"
                                                        "\n");
    const json same = json_of({"tune", path, "-s", "caching"});
    CHECK(same["improves"] == false);
    CHECK(same["best"] == same["baseline"]);
    CHECK_THAT(prose_of({"tune", path, "-s", "caching"}), has("Nothing that was tried beats the baseline"));
    CHECK_THAT(prose_of({"tune", path, "-s", "caching", "--capacity", "40MiB"}), has("fits narrowly"));
    CHECK(json_of({"tune", path, "-s", "caching", "--capacity", "39MiB"})["serves"] == false);
    CHECK_THAT(prose_of({"tune", path, "-s", "caching", "--capacity", "39MiB"}),
               has("No setting would help") && !has("ALLOC_CONF"));
    CHECK_THAT(prose_of({"tune", path, "-s", "pow2-bins", "--capacity", "41MiB"}), has("No setting that was tried"));
}

TEST_CASE("a recorded failure is what the winner must get past") {
    const Scratch scratch;
    const std::string path = scratch.write(
        "s.pickle", pickled(snapshot_of({segment_at(100, {20, -40})},
                                        "segment_alloc 100 60; alloc 100 60; free 100 60; alloc 100 20; oom 30 50")));
    const json failed = json_of({"tune", path});
    CHECK(failed["aim"] == "fit");
    CHECK(failed["baseline"]["oom"] == 1);
    CHECK(failed["best"]["oom"] == 0);
    CHECK(failed["may_be_too_low"] == true);

    CHECK_THAT(prose_of({"tune", h200_snapshot("oom")}), has("Cause: refused") && has("needs at least"));
}

TEST_CASE("by default the winner fits the smallest GPU") {
    const std::string path = h200_snapshot("default");
    const json tuned = json_of({"tune", path});
    const json fits = json_of({"fit", path, "--alloc-conf", tuned["env"], "--alloc-conf", "", "--alloc-conf",
                               "roundup_power2_divisions:4", "--alloc-conf", "max_split_size_mb:96"});
    CHECK(tuned["best_needs"] == fits["results"][0]["capacity"]);
    CHECK(tuned["baseline_needs"] == fits["results"][1]["capacity"]);
    CHECK(tuned["best_needs"].get<double>() <= fits["capacity"].get<double>() * 1.005);
    CHECK(tuned["saves"]["need"] > 0);
    CHECK(tuned["saves"]["need"] <=
          tuned["baseline_needs"].get<std::uint64_t>() - tuned["best_needs"].get<std::uint64_t>());
    CHECK(run_program({"tune", path, "--aim", "speed"}).status == 2);
}

TEST_CASE("growth to a new height is paid once and the rest in each step") {
    const Scratch scratch;
    std::string lines;
    for (int step = 0; step < 4; ++step) {
        lines += R"({"op":"mark","name":"step"}
{"op":"alloc","id":1,"size":64}
{"op":"free","id":1}
)";
    }
    constexpr std::uint64_t kReserve = 230'000;
    constexpr std::uint64_t kRelease = 26'000;
    const json time = json_of({"tune", scratch.write("t.jsonl", lines), "-s", "direct"})["baseline_time"];
    CHECK(time["once_ns"] == kReserve);
    CHECK(time["per_step_ns"] == (3 * kReserve + 4 * kRelease) / 4);
}

TEST_CASE("several traces get one setting") {
    const std::string decode = sample_to_tune("decode_kv_cache");
    const json tuned = json_of(
        {"tune", decode, sample_to_tune("resnet_train"), "-s", "caching:max_split_size_mb=none", "--aim", "footprint"});
    const json& other = tuned["others"][0]["best"];
    CHECK(other["strategy"] == tuned["best"]["strategy"]);
    CHECK(tuned["front"][0]["peak_footprint"] ==
          other["peak_footprint"].get<std::uint64_t>() + tuned["best"]["peak_footprint"].get<std::uint64_t>());
    // By itself the first trace prefers rounding, which is quicker and as small.
    CHECK_THAT(tuned["env"].get<std::string>(), has("expandable_segments:True"));
}

TEST_CASE("tune varies what a plugin declares and defaults to caching for a profile") {
    const Scratch scratch;
    const std::string path = scratch.write("two.jsonl", R"({"op":"alloc","id":1,"size":64}
{"op":"alloc","id":2,"size":64}
)");
    const json tuned = json_of({"tune", path, "-s", plugin_spec("example_plugin")});
    CHECK(tuned["best"]["peak_footprint"] == 128);
    CHECK_THAT(tuned["best"]["strategy"].get<std::string>(), has("granule=64"));
    CHECK(tuned["env"].is_null());
    CHECK(json_of({"tune", source_path("traces/samples/gpt_small.kineto.json.gz")})["env"].is_string());
}

} // namespace allocsim::test
