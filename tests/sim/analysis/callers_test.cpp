#include "tests/support/made_up_run.hpp"
#include "tests/support/prose.hpp"

namespace allocsim::test {
TEST_CASE("the blocks of one line are told apart by their callers, without the interpreter's frames") {
    const auto called_from = [](const std::string& caller) {
        Words frames{"malloc", "site-packages/torch/functional.py:4 (einsum)", "model.py:39 (forward)"};
        frames.insert(frames.end(), 100, "method_vectorcall");
        frames.insert(frames.end(), {"site-packages/torch/nn/modules/module.py:1 (_call_impl)", caller});
        return frames;
    };
    MadeUpRun run;
    run.alloc(100, called_from("model.py:50 (attend)"));
    run.alloc(300, called_from("model.py:60 (feed)"));
    run.alloc(100, called_from("model.py:50 (attend)"));
    const json site = run.report()["explanation"]["peak"]["sites"].at(0);
    CHECK(site["stack"] == json{"model.py:39 (forward)", "model.py:60 (feed)", "train.py:90 (<module>)"});
    CHECK(column_of(site["callers"], "bytes") == json{300, 200});
    CHECK(site["callers"][1]["stack"] ==
          json{"model.py:39 (forward)", "model.py:50 (attend)", "train.py:90 (<module>)"});
    const Project project;
    project.write("t.jsonl", run.lines());
    CHECK_THAT(project.expect(0, "allocsim replay t.jsonl"), !has("attend"));
    CHECK_THAT(project.expect(0, "allocsim replay t.jsonl --verbose"),
               has("200 B in 2 blocks") && has("model.py:50 (attend)") && !has("vectorcall"));
}

TEST_CASE("a profile's Python calls and backward nodes make its stacks, thread by thread") {
    const auto call = [](const std::string& category, const std::string& name, int thread, int start, int length) {
        return json{{"ph", "X"}, {"cat", category}, {"name", name}, {"tid", thread}, {"ts", start}, {"dur", length}};
    };
    const auto alloc = [](int thread, int time, int size) {
        return json{{"ph", "i"},
                    {"name", "[memory]"},
                    {"tid", thread},
                    {"ts", time},
                    {"args", {{"Device Type", 0}, {"Bytes", size}, {"Addr", time}}}};
    };
    json old_operator = call("Operator", "aten::add", 3, 30, 5);
    old_operator["tid"] = "3";
    old_operator["args"]["Call stack"] = "old.py(7): inner;old.py(9): outer";
    const json events{alloc(1, 12, 5000),
                      alloc(1, 25, 400),
                      alloc(2, 13, 30),
                      alloc(3, 31, 20),
                      alloc(1, 200, 1),
                      call("python_function", "model.py(3): forward", 1, 11, 5),
                      call("python_function", "nn.Module: Block_7", 1, 10, 10),
                      call("python_function", "<built-in method mm>", 1, 12, 1),
                      call("python_function", "train.py(1): main", 1, 0, 100),
                      call("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 2, 12, 4),
                      old_operator};
    const Project project;
    project.write("p.json", json{{"traceEvents", events}}.dump());
    const json sites = json_of({"replay", project.path("p.json")})["explanation"]["peak"]["sites"];
    CHECK(column_of(sites, "site") == json{"model.py:3 (forward)", "train.py:1 (main)", "the backward pass",
                                           "old.py:7 (inner)", "no stack or tag"});
    CHECK(sites[0]["stack"] == json{"model.py:3 (forward)", "nn.Module: Block_7", "train.py:1 (main)"});
    CHECK(sites[2]["parts"][0]["via"] == "MmBackward0");
    CHECK(sites[3]["stack"] == json{"old.py:7 (inner)", "old.py:9 (outer)"});
}

TEST_CASE("a snapshot's pinned host memory is a device of its own") {
    const Project project;
    project.write("make.py", R"(import pickle
frames = [{"filename": "loader.py", "line": 5, "name": "pin"}]
def segment(device, address, size, state, **more):
    return {"device": device, "address": address, "total_size": size, "stream": 0,
            "blocks": [{"size": size, "requested_size": size - 24, "state": state, "frames": frames, **more}]}
def event(action, address, size):
    return {"action": action, "addr": address, "size": size, "stream": 0, "frames": frames}
history = [event("segment_alloc", 8192, 4096), event("alloc", 8192, 3000), event("free_requested", 8192, 3000),
           event("free_completed", 8192, 3000), event("segment_free", 8192, 4096)]
pickle.dump({"segments": [segment(0, 1 << 30, 2 << 20, "active_allocated", category="parameters")],
             "host_segments": [segment(-1, 4096, 1024, "active_allocated"), segment(-1, 2048, 512, "inactive")],
             "host_traces": history}, open("s.pickle", "wb"))
)");
    project.expect(0, "python3 make.py");
    const json gpu = json_of({"replay", project.path("s.pickle")});
    CHECK(gpu["trace"]["device"] == "cuda:0");
    CHECK(gpu["explanation"]["peak"]["categories"]["parameters"] == raw(2_MiB) - 24);
    CHECK_THAT(gpu["trace"]["warnings"].dump(), has("pinned memory, as the device host"));
    const json host = json_of({"replay", project.path("s.pickle"), "--device", "host"});
    CHECK(host["peak_requested"] == 4000);
    CHECK(host["recorded"]["peak_reserved"] == 4096 + 1024 + 512);
    CHECK(host["explanation"]["peak"]["sites"][0]["site"] == "loader.py:5 (pin)");
    CHECK(json_of({"info", project.path("s.pickle")})["devices"] == json{"cuda:0", "host"});
}

} // namespace allocsim::test
