#include "tests/support/made_up_run.hpp"
#include "tests/support/prose.hpp"

namespace allocsim::test {
namespace {

const Words to_device{"site-packages/torch/nn/modules/module.py:9 (_apply)", "train.py:10 (main)"};
const Words in_layer{"model.py:20 (forward)", "train.py:30 (main)"};
const Words backward_call{"site-packages/torch/autograd/__init__.py:1 (_make_grads)", "train.py:31 (main)"};
const Words adam_state{"site-packages/torch/optim/adam.py:5 (_init_group)", "train.py:32 (main)"};
const Words adam_scratch{"site-packages/torch/optim/adam.py:6 (_multi_tensor_adam)", "train.py:32 (main)"};
constexpr std::array<std::uint64_t, 2> kWeightSizes{1000, 3000};

struct Habits {
    std::uint64_t activation = 50'000;
    std::uint64_t optimizer_scratch = 1;
    bool has_marks = true;
    bool clears_late = false;
    bool replaces_weights = false;
    std::size_t steps = 3;
};

/// Two layers under Adam, on a GPU with Python's stacks alone. The last step has a mark in each phase.
MadeUpRun two_layers(const Habits& habits) {
    MadeUpRun run;
    std::vector<MadeUpRun::Block> weights{run.alloc(kWeightSizes[0], to_device), run.alloc(kWeightSizes[1], to_device)};
    std::vector<MadeUpRun::Block> gradients;
    for (std::size_t step = 0; step < habits.steps; ++step) {
        const auto at = [&](const std::string& name) {
            run.mark(step + 1 == habits.steps ? name : "before " + name.substr(0, 1));
        };
        run.free(habits.clears_late ? std::vector<MadeUpRun::Block>{} : std::exchange(gradients, {}));
        const auto input = run.alloc(70, {"train.py:29 (main)"});
        const auto first = run.alloc(habits.activation, in_layer);
        const auto scratch = run.alloc(habits.activation / 2, in_layer);
        const auto second = run.alloc(habits.activation, in_layer);
        if (step == 0) {
            run.alloc(555, in_layer); // A workspace.
        }
        at("forward");
        run.free({scratch});
        run.free(std::exchange(gradients, {}));
        const auto seed = run.alloc(4, backward_call);
        const auto flowing = run.alloc(300, {});
        gradients.push_back(run.alloc(kWeightSizes[1], {}));
        if (step == 0) {
            run.alloc(777, {});
        }
        at("backward");
        run.free({second});
        gradients.push_back(run.alloc(kWeightSizes[0], {}));
        run.free({flowing, first, input, seed});
        if (habits.has_marks) {
            run.mark("Optimizer.step#Adam.step");
        }
        for (std::size_t set = 0; step == 0 && set < 2; ++set) {
            run.alloc(kWeightSizes[0], adam_state);
            run.alloc(kWeightSizes[1], adam_state);
        }
        const auto update = run.alloc(habits.optimizer_scratch, adam_scratch);
        for (std::size_t layer = 0; habits.replaces_weights && layer < 2; ++layer) {
            run.free({std::exchange(weights[layer], run.alloc(kWeightSizes.at(layer), {"optimizer.py:8 (step)"}))});
        }
        at("update");
        run.free({update});
        if (habits.has_marks) {
            run.mark("end of Optimizer.step#Adam.step");
        }
    }
    run.free({run.alloc(1, in_layer)});
    return run;
}

json in_order(const json& categories) {
    json bytes = json::array();
    for (const char* name : {"parameters", "gradients", "optimizer", "activations", "temporaries", "other"}) {
        bytes.push_back(categories.at(name));
    }
    return bytes;
}

double other_share(const json& report) {
    return report["explanation"]["peak"]["categories"]["other"].get<double>() /
           report["at_peak"]["requested"].get<double>();
}

} // namespace

TEST_CASE("categories follow from stacks and lifetimes in every phase of a step") {
    const Habits habits{.has_marks = GENERATE(true, false), .replaces_weights = GENERATE(false, true)};
    const json at = two_layers(habits).report("--at forward --at backward --at update")["explanation"]["at"];
    CHECK(in_order(at[0]["categories"]) == json{4000, 0, 8000, 100'070, 25'000, 555 + 777});
    CHECK(in_order(at[1]["categories"]) == json{4000, 3000, 8000, 100'070, 304, 555 + 777});
    CHECK(in_order(at[2]["categories"]) == json{4000, 4000, 8000, 0, 1, 555 + 777});
    CHECK_THAT(column_of(at[1]["sites"], "site").dump(), has("the backward pass") && !has("allocated after"));
}

TEST_CASE("a trace's own category stands, in any spelling, and is kept by every format") {
    MadeUpRun run;
    run.alloc(1, to_device, {{"category", "Activations"}});
    run.alloc(20, {}, {{"category", "OPTIMIZER_STATE"}});
    run.alloc(300, to_device);
    run.alloc(4000, {}, {{"category", "my own"}});
    run.alloc(50'000, {}, {{"catgory", "gradient"}});
    const Project project;
    project.write("t.jsonl", run.lines());
    project.expect(0, "allocsim convert t.jsonl t.atb && allocsim convert t.atb again.jsonl");
    for (const std::string name : {"t.jsonl", "t.atb", "again.jsonl"}) {
        CHECK(in_order(json_of({"replay", project.path(name)})["explanation"]["peak"]["categories"]) ==
              json{300, 50'000, 20, 1, 0, 4000});
    }
    CHECK_THAT(project.run("allocsim info t.jsonl").err, has("'my own' is ignored"));
}

TEST_CASE("a trace that shows no model has no categories, and no backward pass") {
    MadeUpRun run;
    run.alloc(100, {"server.py:1 (handle)"});
    run.free({run.alloc(200, {})});
    const json peak = run.report()["explanation"]["peak"];
    CHECK(peak["categories"].is_null());
    CHECK(column_of(peak["sites"], "site") == json{"no stack or tag", "server.py:1 (handle)"});
}

TEST_CASE("a real training run has the categories of its arithmetic") {
    const json report = json_of({"replay", source_path("traces/samples/h200_train.pickle.zst")});
    const json& peak = report["explanation"]["peak"];
    // An embedding, two encoder layers and an output layer, of width 512 and 8192 words, in 32-bit floats.
    constexpr std::uint64_t kWeights =
        std::uint64_t{4} * ((2 * 8192 * 512) + 8192 + (2 * ((12 * 512 * 512) + (13 * 512))));
    CHECK(peak["categories"]["parameters"] == kWeights);
    CHECK(peak["categories"]["optimizer"] == 2 * kWeights);
    CHECK(other_share(report) < 0.07);
    CHECK(peak["sites"][1]["site"] == "the backward pass");
    CHECK(std::pair{peak["sites"][1]["bytes"], peak["sites"][1]["blocks"]} == std::pair<json, json>{raw(352_MiB), 3});
    const json step =
        json_of({"replay", source_path("traces/samples/h200_train.pickle.zst"), "--at", "Optimizer.step#AdamW.step@8"});
    CHECK(in_order(step["explanation"]["at"][0]["categories"]) ==
          json{kWeights, kWeights, 2 * kWeights, 0, 0, raw(65_MiB)});
    const json death = json_of({"replay", source_path("traces/samples/h200_train_oom.pickle.zst")}, 1);
    CHECK(death["explanation"]["fatal_oom"]["categories"]["activations"] > raw(340_MiB));
}

TEST_CASE("others' whole training steps leave little in other, and none of their snapshots grows") {
    const std::string folder = public_path("pytorch");
    if (folder.empty()) {
        return;
    }
    for (const char* name : {"whole-run-train.pickle.gz", "whole-run-windows.pickle.zst", "fsdp2-3-streams.pickle.zst",
                             "tiny-whole-run.pickle", "tiny-cross-entropy.pickle"}) {
        CHECK(other_share(any_json_of({"replay", folder + '/' + name})) < 0.15);
    }
    const json ranks = any_json_of({"replay", folder})["ranks"];
    CHECK(ranks.size() >= 18);
    for (const json& rank : ranks) {
        CHECK(rank["explanation"]["trend"] != "growing");
    }
}

TEST_CASE("advice is what this trace calls for, with what it would save") {
    const auto first_tip = [](const Habits& habits) {
        return two_layers(habits).report()["explanation"]["advice"].at(0);
    };
    // Without its activations a step peaks at its scratch of 25,000, beside 13,332 that lasts.
    const json checkpoint = first_tip({});
    CHECK(checkpoint["kind"] == "activations");
    CHECK(checkpoint["site"] == "model.py:20 (forward)");
    CHECK(checkpoint["saves"] == 100'070);
    // The backward pass then takes over, with all gradients, one activation and 374 more.
    const json fuse = first_tip({.activation = 100, .optimizer_scratch = 4000});
    CHECK(fuse["kind"] == "optimizer-temporaries");
    CHECK(fuse["saves"] == 4000 - 474);
    CHECK_THAT(fuse["text"], has("fused=True") && has("another moment"));
    const json clear = first_tip({.activation = 4000, .clears_late = true});
    CHECK(clear["kind"] == "stale-gradients");
    CHECK(clear["saves"] == 4000 - (3304 - 2000));
    CHECK(two_layers({}).report()["explanation"]["advice"].size() <= 3);
}

TEST_CASE("a forward pass that keeps its results for no backward pass is told from a cache") {
    const auto first_kind = [](int lines) {
        MadeUpRun run;
        for (int block = 0; block < 60; ++block) {
            run.alloc(100, {fmt::format("model.py:{} (forward)", block % lines), "model.py:99 (forward)"});
        }
        return run.report()["explanation"]["advice"].at(0)["kind"];
    };
    CHECK(first_kind(6) == "no-grad");
    CHECK(first_kind(2) == "temporaries");
}

TEST_CASE("a recording that starts late says how to record earlier") {
    const Project project;
    project.write("t.jsonl", R"({"format":"allocsim","baseline_bytes":101})"
                             "\n" +
                                 allocs_of({100}));
    CHECK(json_of({"replay", project.path("t.jsonl")})["explanation"]["advice"][0]["kind"] == "record-earlier");
    project.write("t.jsonl", R"({"format":"allocsim","baseline_bytes":99})"
                             "\n" +
                                 allocs_of({100}));
    CHECK_THAT(json_of({"replay", project.path("t.jsonl")})["explanation"]["advice"].dump(), !has("record-earlier"));
}

TEST_CASE("a leak of one block a step is growing from four steps, and unknown below") {
    const bool has_marks = GENERATE(true, false);
    const auto trend_of = [&](int steps, bool leaks) {
        MadeUpRun run;
        run.alloc(5000, to_device);
        for (int step = 0; step < steps; ++step) {
            if (has_marks) {
                run.mark(fmt::format("step {}", step));
            }
            const auto work = run.alloc(900, {"train.py:40 (main)"});
            const auto loss = run.alloc(4, {"train.py:41 (main)"});
            run.free(leaks ? std::vector{work} : std::vector{work, loss});
        }
        return run.report()["explanation"]["trend"];
    };
    for (int steps = 1; steps <= 6; ++steps) {
        CHECK(trend_of(steps, true) == (steps < 4 ? "unknown" : "growing"));
        CHECK(trend_of(steps, false) == (steps < 4 ? "unknown" : "steady"));
    }
}

} // namespace allocsim::test
