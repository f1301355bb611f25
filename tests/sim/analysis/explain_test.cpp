#include "sim/analysis/explain/growth.hpp"
#include "sim/analysis/explain/origins.hpp"
#include "tests/support/reports.hpp"
#include "tests/support/traces.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string origin_for(const std::string& keys) {
    const Trace trace = read_lines(R"({"op":"alloc","id":1,"size":2048,)" + keys + "}").trace;
    const Origin origin = Origins(trace).of(0);
    return origin.site + " | " + origin.via;
}

Explanation explanation_of(std::string_view shorthand, std::string_view strategy, Bytes capacity = kUnknownCapacity) {
    return run(shorthand, strategy, {.device = {.capacity = capacity}, .explains = true}).report.explanation;
}

/// Writes a trace with labelled allocs, a line at a time.
struct LabelledRun {
    void alloc(const std::string& id, int size, const std::string& label) {
        lines += fmt::format(R"({{"op":"alloc","id":"{}","size":{}{}}})"
                             "\n",
                             id, size, label.empty() ? "" : ',' + label);
    }
    void free(const std::string& id) {
        lines += fmt::format(R"({{"op":"free","id":"{}"}})"
                             "\n",
                             id);
    }
    void mark(const std::string& name) {
        lines += fmt::format(R"({{"op":"mark","name":"{}"}})"
                             "\n",
                             name);
    }
    [[nodiscard]] Growth growth() const {
        const Trace trace = read_lines(lines).trace;
        Origins origins(trace);
        return find_growth(trace, origins);
    }

    std::string lines;
};

/// Ten steps, with state that the first two make and a result of varying size that each hands to the next.
LabelledRun training(bool has_marks, int leak_every, const std::string& leak_label = R"("tag":"history")") {
    LabelledRun program;
    program.alloc("result", 500, R"("tag":"result")");
    for (int step = 1; step <= 10; ++step) {
        if (has_marks) {
            program.mark(fmt::format("step {}", step));
        }
        program.alloc("activation", 9000, R"("tag":"activation")");
        program.free("result");
        program.alloc("result", 500 + step * 7 % 5, R"("tag":"result")");
        if (step <= 2) {
            program.alloc(fmt::format("state {}", step), 4000, R"("tag":"optimiser")");
        }
        if (leak_every > 0 && step % leak_every == 0) {
            program.alloc(fmt::format("leak {}", step), 100, leak_label);
        }
        program.free("activation");
    }
    return program;
}

} // namespace

TEST_CASE("an origin is the tag and the innermost frame of the user's own") {
    CHECK(origin_for(R"("tag":"kv")") == "kv | ");
    CHECK(origin_for(R"("align":1)") == "no stack or tag | blocks of 2.00 KiB");
    CHECK(origin_for(R"("tag":"kv","stack":"serve.py:3")") == "kv, at serve.py:3 | ");
    CHECK(
        origin_for(
            R"x("stack":[{"filename":"??","name":"at::_ops::mm::call(at::Tensor)"},)x"
            R"x({"filename":"/v/lib/python3.12/site-packages/torch/nn/modules/linear.py","line":1,"name":"forward"},)x"
            R"x({"filename":"/v/lib/python3.12/site-packages/models/llama.py","line":2,"name":"forward"},)x"
            R"x({"filename":"/usr/lib/python3.12/contextlib.py","line":3,"name":"inner"},)x"
            R"x({"filename":"/home/torch/train.py","line":4,"name":"step"},)x"
            R"x({"filename":"main.py","line":5,"name":"main"}])x") ==
        "/home/torch/train.py:4 (step) | models/llama.py:2 (forward)");
    CHECK(origin_for(R"("stack":["C:\\v\\Lib\\site-packages\\torch\\optim\\adam.py:9","<ipython-input-3>"])") ==
          "<ipython-input-3> | torch/optim/adam.py:9");
    CHECK(
        origin_for(
            R"x("stack":[{"name":"at::_ops::mm::call()"},{"name":"torch::autograd::generated::MmBackward0::apply(x)"}])x") ==
        "the backward pass | MmBackward0");
    CHECK(origin_for(R"x("stack":[{"name":"c10::malloc()"},{"file":"io.cpp","line":8,"function":"load(int)"}])x") ==
          "io.cpp:8 (load) | ");
    CHECK(origin_for(R"x("stack":[{"name":"c10::malloc()"}])x") ==
          "inside the framework, with no frame of the program | blocks of 2.00 KiB");
    CHECK(origin_for(R"("stack":[17])") == "17 | ");
}

TEST_CASE("the peak and the first failure group their live blocks by site") {
    const Explanation explanation = explanation_of(
        R"(alloc a 10 tag="x"; alloc b 30 tag="y"; alloc c 25 tag="x"; free b; alloc d 99 tag="z"; free a)", "best-fit",
        100_B);
    REQUIRE(explanation.peak.sites.size() == 2);
    const Share& largest = explanation.peak.sites[0].whole;
    CHECK(std::tuple{largest.name, largest.bytes, largest.blocks, largest.largest_block} ==
          std::tuple{"x", 35_B, 2U, 25_B});
    CHECK(explanation.ooms.at(BlockId{3}).heap.site_count == 1);
    CHECK(explanation.ooms.at(BlockId{3}).request.site == "z");
}

TEST_CASE("stranded memory is charged to the small and long-lived block beside it") {
    // 100 free, stats, 200 free, temporary, 5 free, weights; and the rest of the range, which nothing pins.
    const Explanation explanation = explanation_of(
        R"(alloc first 300 tag="weights"; alloc a 100; alloc stats 4 tag="stats"; alloc b 200; alloc t 2 tag="temporary"; alloc c 1;)"
        R"(alloc w 3 tag="weights"; free a; free b; free c; alloc big 9999; free t)",
        "best-fit", 1000_B);
    REQUIRE(explanation.ooms.begin()->second.heap.pins.size() == 1);
    const Pin& pin = explanation.ooms.begin()->second.heap.pins[0];
    CHECK(std::tuple{pin.origin.site, pin.pinned, pin.size, pin.worst} == std::tuple{"stats", 300_B, 4_B, BlockId{2}});
    CHECK(pin.allocated_at == 2U);
    CHECK_FALSE(pin.freed_at);

    const std::vector<Pin> segment = explanation_of(R"(alloc a 512 tag="counter")", "caching").peak.pins;
    REQUIRE(segment.size() == 1);
    CHECK(segment[0].pinned == 2_MiB - 512_B);
}

TEST_CASE("a leak is found with its source and warm-up and noise are not") {
    const bool has_marks = GENERATE(true, false);
    CHECK(training(has_marks, 0).growth().sites.empty());
    const Growth growth = training(has_marks, 1).growth();
    CHECK(growth.steps == 10);
    CHECK(growth.steps_by == (has_marks ? "step N" : "activation"));
    REQUIRE(growth.sites.size() == 1);
    CHECK(std::tuple{growth.sites[0].site, growth.sites[0].total, growth.sites[0].per_step} ==
          std::tuple{"history", 900_B, 100_B});
}

TEST_CASE("a leak is found if it comes now and then or has no label") {
    CHECK(training(true, 3).growth().sites.at(0).rises == 3);
    CHECK(training(true, 1, "").growth().sites.at(0).site == "allocated after 'step N'");
}

TEST_CASE("a leak is found beside a large free and under numbered tags but a sawtooth is none") {
    LabelledRun leaking;
    LabelledRun sawtooth;
    leaking.alloc("checkpoint", 1'000'000, "");
    for (int step = 0; step < 40; ++step) {
        for (LabelledRun* program : {&leaking, &sawtooth}) {
            program->mark("step");
            program->alloc(std::to_string(step), 10, fmt::format(R"("tag":"loss_{}")", step));
        }
        for (int old = step - 9; step % 10 == 9 && old <= step; ++old) {
            sawtooth.free(std::to_string(old));
        }
        if (step == 0) {
            leaking.free("checkpoint");
        }
    }
    CHECK(leaking.growth().sites.at(0).site == "loss_N");
    CHECK(sawtooth.growth().sites.empty());
}

TEST_CASE("a very long name is cut short") {
    CHECK(origin_for(fmt::format(R"("tag":"{0}","stack":"{0}.py")", std::string(100'000, 'x'))).size() <
          3 * kLongestName);
}

TEST_CASE("activations that pile up over the layers of one pass are no leak") {
    const auto one_pass = [](const std::string& caller) {
        LabelledRun program;
        for (int layer = 0; layer < 12; ++layer) {
            program.alloc(
                std::to_string(layer), 100,
                fmt::format(
                    R"("stack":[{{"filename":"m.py","line":1,"name":"attend"}},{{"filename":"m.py","line":9,"name":"{}"}}])",
                    caller));
        }
        return program;
    };
    CHECK(one_pass("forward").growth().sites.empty());
    LabelledRun loop = one_pass("train");
    CHECK(loop.growth().sites.size() == 1);
    for (int layer = 0; layer < 12; ++layer) {
        loop.free(std::to_string(layer));
    }
    CHECK(loop.growth().sites.empty());
}

TEST_CASE("an event or a mark can be explained and the text shows users' words safely") {
    LabelledRun program = training(true, 1, R"("tag":"loss\u001b[0m")");
    program.mark("step 1");
    const Scratch scratch;
    const std::string path = scratch.write("t.jsonl", program.lines);
    const json moments = json_of({"replay", path, "-s", "best-fit", "--retire-lag", "0", "--at", "step 1@2", "--at",
                                  "2", "--at", "step 2"})["explanation"]["at"];
    REQUIRE(moments.size() == 3);
    CHECK(moments[0]["requested"] == 9500);
    CHECK(moments[0]["sites"][0]["site"] == "activation");
    CHECK(moments[1]["event"] == 8);
    CHECK(moments[1]["mark"] == "step 2");
    CHECK(moments[1]["requested"] == 4602);
    CHECK(moments[2]["requested"] == 9500);

    CHECK_THAT(run_program({"replay", path, "--at", "step 2"}).out, has("after event 8, the mark 'step 2'") &&
                                                                        has("grows from step to step") &&
                                                                        has("loss\\x1b[0m") && !has("\x1b"));
    CHECK_THAT(run_program({"replay", path, "--at", "stop 2"}).err,
               has("--at: unknown mark") && has("did you mean 'step 2'"));
    CHECK_THAT(run_program({"replay", path, "--at", "step 1@3"}).err, has("occurs 2 times"));
    CHECK_THAT(run_program({"replay", path, "--at", "64"}).err, has("there is no event 64"));
}

} // namespace allocsim::test
