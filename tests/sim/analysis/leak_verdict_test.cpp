#include "tests/support/made_up_run.hpp"
#include "tests/support/prose.hpp"

namespace allocsim::test {
namespace {

const Words a_layer{"model.py:20 (forward)", "train.py:30 (main)"};

/// Steps that each use 64 MiB for a while, and of which every `period`th keeps `kept` bytes.
MadeUpRun stepping(int steps, std::uint64_t kept, int period = 1) {
    MadeUpRun run;
    for (int step = 0; step < steps; ++step) {
        run.mark(fmt::format("step {}", step));
        const auto activation = run.alloc(raw(64_MiB), a_layer);
        if (kept > 0 && step % period == period - 1) {
            run.alloc(kept, {"train.py:55 (main)"});
        }
        run.free({activation});
    }
    return run;
}

std::string output_for(const MadeUpRun& run, const std::string& command, int status = 0) {
    const Project project;
    project.write("t.jsonl", run.lines());
    return project.expect(status, "allocsim " + command + " t.jsonl -s direct");
}

} // namespace

TEST_CASE("a leak that matters makes a fit a lower bound, and one of a few bytes does not") {
    const bool matters = GENERATE(true, false);
    const MadeUpRun run = stepping(8, matters ? raw(1_MiB) : 4);
    CHECK(json::parse(output_for(run, "fit --json"))["at_least"] == matters);
    const std::string text = output_for(run, "replay");
    CHECK_THAT(text, has("likely: live memory is growing"));
    CHECK((text.find("Next: free what") != std::string::npos) == matters);
}

TEST_CASE("loading weights and passing through layers are no steps") {
    MadeUpRun run;
    const bool are_layers = GENERATE(true, false);
    for (int layer = 0; layer < 12; ++layer) {
        if (are_layers) {
            run.mark(fmt::format("decoder_layer_{}", layer));
        }
        run.alloc(raw(1_MiB), are_layers ? a_layer : Words{"site-packages/torch/nn/modules/module.py:9 (_apply)"});
    }
    CHECK_THAT(output_for(run, "replay"), has("too few steps to tell"));
}

TEST_CASE("a leak is found in a loop after the last step, and in one that keeps only now and then") {
    MadeUpRun run = stepping(6, 0);
    CHECK_THAT(output_for(run, "replay"), has("steady over 6 steps"));
    for (int batch = 0; batch < 12; ++batch) {
        run.free({run.alloc(100, {"train.py:69 (validate)"})});
        run.alloc(raw(16_MiB), {"model.py:20 (forward)", "train.py:70 (validate)"});
    }
    CHECK_THAT(output_for(run, "replay"), has("growing over 12 steps") && has("torch.no_grad()"));
    CHECK_THAT(output_for(stepping(20, raw(16_MiB), 7), "replay"), has("growing over 20 steps"));
}

TEST_CASE("the table of ranks shows those that grow, ran out of memory, or held much from before") {
    const Project project;
    for (int rank = 0; rank < 20; ++rank) {
        MadeUpRun run = stepping(8, rank == 17 ? raw(1_MiB) : 0);
        run.alloc(raw(100_MiB) - static_cast<std::uint64_t>(rank) * raw(1_MiB) - (rank == 17 ? raw(7_MiB) : 0),
                  a_layer);
        project.write(fmt::format("job/rank{}.jsonl", rank), run.lines());
    }
    CHECK_THAT(project.expect(0, "allocsim replay job -s direct"), has("grows with the steps on rank17.jsonl"));
    project.write("job/rank3.jsonl", R"({"format":"allocsim","baseline_bytes":1000000000})"
                                     "\n" +
                                         stepping(8, 0).lines());
    CHECK(json::parse(project.expect(0, "allocsim replay job -s direct --json"))["worst"] == "job/rank3.jsonl");
    project.write("job/rank5.jsonl", R"({"op":"alloc","id":1,"size":8,"failed":true})");
    CHECK_THAT(project.expect(0, "allocsim replay job -s direct"),
               has("The worst is rank5.jsonl: out of memory in the recording"));
    CHECK_THAT(project.expect(0, "allocsim replay job/rank5.jsonl"), has("The program ran out of memory."));
}

TEST_CASE("no rank is lost behind a link or under an unusual name") {
    const Project project;
    project.write("job/rank0.jsonl", stepping(1, 0).lines());
    project.write("elsewhere/rank1.jsonl", stepping(1, 0).lines());
    project.expect(0, "ln -s ../elsewhere job/node1  && ln -s . job/again");
    CHECK(json::parse(project.expect(0, "allocsim replay job --json"))["ranks"].size() == 2);
    project.write("job/chief.jsonl", R"({"format":"allocsim"})"
                                     "\nnonsense\n");
    CHECK(json::parse(project.expect(2, "allocsim fit job --json"))["unreadable"].size() == 1);
}

} // namespace allocsim::test
