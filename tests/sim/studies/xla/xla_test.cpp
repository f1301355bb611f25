#include "tests/support/profiles.hpp"
#include "tests/support/project.hpp"
#include "tests/support/skip.hpp"

namespace allocsim::test {
namespace {

std::string failed_tf_run(std::string_view ending) {
    return source_path("traces/samples/tf_attention_oom" + std::string(ending));
}

/// A profile and a log of JAX with the default share of a GPU of 16 GiB. A block of 1 GiB splits its free memory.
struct FailedJaxRun : Project {
    FailedJaxRun() {
        const ModelledRun run = run_bfc("alloc a 6442450944; alloc b 1073741824; free a; alloc c 7516192768",
                                        "bfc:allow-growth=false", 12_GiB, 16_GiB);
        write("a.xplane.pb", profile_of(run.events, 12_GiB));
        write("a.log", run.log);
    }

    [[nodiscard]] json answer(const std::string& command, int status = 0) const {
        return json::parse(expect(status, "allocsim " + command + " --json"));
    }
};

} // namespace

TEST_CASE("a log's failure takes its place in the profile of its process") {
    const json report = json_of({"replay", failed_tf_run(".log"), failed_tf_run(".xplane.pb.zst")}, 1);
    CHECK(report["ranks"].size() == 1);
    CHECK(report["oom"] == 1);
    CHECK(report["fidelity"]["first_difference"].is_null());
    CHECK(report["fatal_oom"]["requested"] == 208'811'812);
    CHECK(report["fatal_oom"]["cause"] == "rounding");
    // After 3,708 allocs, 3,470 frees, 9 marks and 7 regions.
    CHECK(report["fatal_oom"]["event"] == 7194);
}

TEST_CASE("the log of another process stays a trace of its own") {
    const FailedJaxRun project;
    const ProgramResult result = project.run("allocsim replay \"$1\" a.log --json", {failed_tf_run(".xplane.pb.zst")});
    CHECK(json::parse(result.out)["ranks"].size() == 2);
    CHECK_THAT(result.err, has("at no moment of a profile"));
}

TEST_CASE("every command takes the profiler's folder, with a log in it") {
    const Project project;
    const std::string run = "logs/plugins/profile/2026_01_01/";
    project.write(run + "h0.xplane.pb", read_content(failed_tf_run(".xplane.pb.zst")));
    project.write(run + "h0.trace.json", R"({"traceEvents":[{"ph":"M"}]})");
    project.write(run + "h0.overview_page.pb", "\x0a\x01x");
    project.write("logs/stderr.txt", read_bytes(failed_tf_run(".log")));
    const ProgramResult replayed = project.run("allocsim replay logs");
    CHECK(replayed.status == 1);
    CHECK(replayed.err.empty());
    CHECK_THAT(project.expect(0, "allocsim info logs"), has("1 request in the recording"));
    CHECK_THAT(project.expect(0, "allocsim convert logs - | grep failed"), has("41600000"));
    project.write(run + "h1.xplane.pb", profile_of({}, 1_GiB));
    CHECK_THAT(project.refusal("allocsim info logs"), has("2 profiles"));
}

TEST_CASE("tune and fit answer in TensorFlow's variables") {
    const Words both{failed_tf_run(".xplane.pb.zst"), failed_tf_run(".log")};
    const json tuned = json_of({"tune", both[0], both[1]});
    CHECK(tuned["env"] == "TF_FORCE_GPU_ALLOW_GROWTH=false");
    CHECK(tuned["alloc_conf"].is_null());
    CHECK(tuned["at_least"] == true);
    CHECK(tuned["baseline_needs"] > 256 << 20);
    CHECK(tuned["best_needs"] < 256 << 20);
}

TEST_CASE("fit and tune give JAX a share of the GPU that serves") {
    const FailedJaxRun project;
    const json fitted = project.answer("fit a.xplane.pb a.log --gpu 16GiB");
    CHECK(fitted["capacity"] == 14ULL << 30U);
    CHECK(fitted["env"] == "XLA_PYTHON_CLIENT_PREALLOCATE=true XLA_PYTHON_CLIENT_MEM_FRACTION=0.93");
    CHECK(project.answer("fit a.xplane.pb a.log --gpu 14GiB", 1)["env"].is_null());
    // Without the failure, 7 GiB will do.
    CHECK_THAT(project.answer("fit a.xplane.pb --gpu 16GiB")["env"].get<std::string>(), has("FRACTION=0.44"));
    CHECK_THAT(project.answer("tune a.xplane.pb a.log")["env"].get<std::string>(), has("FRACTION=0.93"));
    CHECK_THAT(project.expect(0, "allocsim fit a.log | tr '\\n' ' '"), has("default 75%") && has("FRACTION=0.93"));
}

TEST_CASE("the limit that tune names is the one that its line sets") {
    const Project project;
    const ModelledRun run = run_bfc("alloc a 268435456; free a", "bfc:allow-growth=false", 64_GiB, 64_GiB);
    project.write("a.pb", profile_of(run.events, 64_GiB));
    const std::string line = json::parse(project.expect(0, "allocsim tune a.pb --capacity 300MiB --json"))["env"];
    // The recorded limit is three quarters of the GPU.
    CHECK_THAT(line, has("FRACTION=0.00344"));
    const std::string host = run_program({"tune", failed_tf_run(".xplane.pb.zst"), "--capacity", "300MiB"}).out;
    CHECK_THAT(host, has("TF_FORCE_GPU_ALLOW_GROWTH=false") && !has("sets a limit"));
}

TEST_CASE("no block is blamed for the free end of a preallocated pool") {
    const Scratch scratch;
    const ModelledRun run = run_bfc("alloc a 268435456; alloc b 1024", "bfc:allow-growth=false", 64_GiB, 64_GiB);
    const std::string text = run_program({"replay", scratch.write("a.pb", profile_of(run.events, 64_GiB))}).out;
    CHECK_THAT(text, has("is preallocated") && has("--aim footprint") && !has("that pin it"));
}

TEST_CASE("no size is said to fit that is below what was live before the recording") {
    const Project project;
    project.write("t.jsonl", R"({"format":"allocsim","version":1,"allocator_facts":{"earlier_peak":1073741824}}
{"op":"alloc","id":1,"size":1048576}
)");
    const json fitted = json::parse(project.expect(1, "allocsim fit t.jsonl -s bfc --step 1MiB --gpu 1500MiB --json"));
    CHECK(fitted["capacity"] == raw(1_GiB));
    CHECK(json::parse(project.run("allocsim replay t.jsonl -s bfc --capacity 1000MiB --json").out)["overruled"] ==
          true);
}

TEST_CASE("a dump judges no setting, and its own limit is never said to be enough") {
    const FailedJaxRun project;
    CHECK(project.answer("fit a.log")["capacity"] > 12ULL << 30U);
    CHECK(project.answer("tune a.log")["best_needs"].is_null());
    CHECK_THAT(project.expect(0, "allocsim tune a.log"), has("cannot tell"));
    CHECK_THAT(project.run("allocsim compare a.log").out, has("cannot tell"));
}

TEST_CASE("a prediction for JAX must also fit the two-ended pool, which its recording does not rule out") {
    // In 8 GiB the plain pool puts c in the smaller gap, and keeps the hole whole for d.
    const ModelledRun run = run_bfc("alloc a 6442450944; alloc b 1073741824; free a; alloc c 1073741824; "
                                    "alloc d 6442450944",
                                    "bfc:allow-growth=false", 64_GiB, 64_GiB);
    const Scratch scratch;
    const std::string path = scratch.write("a.pb", profile_of(run.events, 64_GiB));
    const auto fit = [&](const std::string& spec) {
        return json_of({"fit", path, "--step", "1GiB", "-s", spec})["capacity"];
    };
    CHECK(fit("bfc:allow-growth=false,spatial-partitioning=off") == 8ULL << 30U);
    CHECK(fit("bfc:allow-growth=false") == 13ULL << 30U);
}

TEST_CASE("public profiles from GPUs are replayed address for address") {
    const std::string folder = source_path("../shared/public/xla");
    if (!std::filesystem::exists(folder)) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    const auto [file, device, allocs] = GENERATE(table<std::string, std::string, int>({
        {"v100_tf_bert", "cuda", 761},
        {"v100_tf_bert", "GPU_6_bfc", 761},
        {"mi300_jax_gemm", "hip:0", 69},
        {"amd_jax_fused_attention", "0", 30},
    }));
    const json report = json_of({"replay", folder + '/' + file + ".xplane.pb.zst", "--device=" + device});
    CHECK(report["fidelity"]["allocs"] == allocs);
    CHECK(report["fidelity"]["allocs_matched"] == allocs);
}

} // namespace allocsim::test
