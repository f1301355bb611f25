#include "tests/support/profiles.hpp"
#include "tests/support/project.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string tf_log() { return source_path("traces/samples/tf_attention_oom.log"); }

/// Of the sample after that command, in which `$1` is its path.
json replay_edited_log(const std::string& command) {
    const Project project;
    return json::parse(project.expect(1, "{ " + command + "; } >a.log; allocsim replay a.log --json", {tf_log()}));
}

json replay_of_log(const std::string& log) {
    const Scratch scratch;
    return json_of({"replay", scratch.write("a.log", log)}, 1);
}

} // namespace

TEST_CASE("a dump's request fails in the model, and rounding is told from capacity") {
    const json report = json_of({"replay", tf_log()}, 1);
    CHECK(report["trace"]["format"] == "bfc-dump");
    CHECK(report["oom"] == 1);
    CHECK(report["fidelity"]["first_difference"].is_null());
    const json& failure = report["fatal_oom"];
    CHECK(failure["size"] == 41'600'000);
    CHECK(failure["cause"] == "rounding");
    CHECK(failure["stranded"] == 26'987'008);
    CHECK(failure["largest_free"] == 25'773'312);
    // The profile of the same run has the true figure.
    CHECK(std::abs(failure["requested"].get<double>() / 208'811'812 - 1) < 0.0005);
}

TEST_CASE("a dump tells capacity, fragmentation and a device that refused apart") {
    const auto [requests, device, cause] = GENERATE(table<std::string, Bytes, std::string>({
        {"alloc a 1048576; alloc b 67108864", 1_GiB, "capacity"},
        {"alloc a 30000000; alloc b 1000000; free a; alloc c 40000000", 1_GiB, "fragmentation"},
        {"alloc a 1000; alloc b 20000000", 8_MiB, "refused"},
    }));
    const char* spec = device < 1_GiB ? "bfc" : "bfc:allow-growth=false";
    CHECK(replay_of_log(run_bfc(requests, spec, 64_MiB, device).log)["fatal_oom"]["cause"] == cause);
}

TEST_CASE("a pasted dump gives the clean one's answer") {
    const std::string command = GENERATE(
        as<std::string>{}, R"(sed 's/^/>   [rank0] /; s/\t/    /; s/$/\r/' "$1")",
        R"(sed 's/^.*cc:[0-9]*\] /W0623 18:20:12.60 286 bfc_allocator.cc:514] /' "$1")",
        R"(sed 's/^.*cc:[0-9]*\] //; s/  */ /g; s/$/\nstep 7, loss: 0.1/' "$1")",
        R"(sed -E 's/at ([0-9a-f]+) (of size [0-9]+) (next [0-9]+)/at 0x\1 \3 \2/' "$1")",
        R"(sed -E 's/(of size [0-9]+) next/\1 tag lower next/; /Total bytes/d' "$1")",
        R"(sed 's/\t/\\t/; s/^/{"log":"/; s/$/\\n"}/' "$1")",
        R"(printf '{"text": "'; sed 's/\t/ /; s/$/\\n/' "$1" | tr -d '\n'; echo '"}')", R"(sed p "$1")",
        R"(sed '20s/^/\x00\x00/' "$1")",
        R"(echo '| NVIDIA-SMI 550 |'; yes 'step 1, loss 0.5' | head -c 17000000; cat "$1")", R"(cat "$1" "$1")");
    INFO(command);
    CHECK(replay_edited_log(command)["fatal_oom"] == json_of({"replay", tf_log()}, 1)["fatal_oom"]);
}

TEST_CASE("a cut dump says what is missing, and keeps its cause") {
    const auto [command, warning] = GENERATE(table<std::string, std::string>({
        {R"(sed '/Free  at 7f285f767b40/d' "$1")", "25,773,312 bytes"},
        {R"(sed '35,270d' "$1")", "are missing"},
        {R"(sed '/ at [0-9a-f]* of\|Next region/d' "$1")", "266,338,304 bytes"},
        {R"(sed '/Summary of in-use/,$d' "$1")", "before it gives the limit"},
        {R"(head -n 100 "$1" | head -c -12)", "are missing"},
    }));
    INFO(command);
    const json report = replay_edited_log(command);
    CHECK_THAT(report["trace"]["warnings"].dump(), has(warning));
    CHECK(report["oom"] == 1);
    CHECK(report["fatal_oom"]["cause"] == "rounding");
}

TEST_CASE("a log that cannot be read says why") {
    const auto [command, cause] = GENERATE(table<std::string, std::string>({
        {R"(grep ': W ' "$1")", "TF_CPP_MIN_LOG_LEVEL=0"},
        {R"(echo 'XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory')", "TF_CPP_MIN_LOG_LEVEL=0"},
        {R"(echo 'Allocator (GPU_0_bfc) ran out of memory trying to allocate 1GiB. this is not a failure')",
         "optional"},
        {R"(sed '1,40d' "$1")", "ran out of memory"},
        {R"(paste -d '\n' "$1" <(sed 's/bfc_cpu/other/; s/47.8KiB/1KiB/; s/at 7f/at 6f/' "$1"))", "mixed"},
        {R"(sed '40s/of size [0-9]*/of size 99999999999999999999/' "$1")", "line 40"},
    }));
    const ProgramResult result = run_script("{ " + command + "; } | allocsim info -", {tf_log()});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has(cause));
}

TEST_CASE("dumps that threads print together are told apart by their prefixes") {
    const Project project;
    project.expect(
        0,
        R"(as() { sed "s/^.*cc:[0-9]*\] /I0101 1:2:3 $2 bfc_allocator.cc:9] /; s/bfc_cpu_allocator_for_gpu/GPU_$2_bfc/" "$1" | grep ^I0; }
        paste -d '\n' <(as "$1" 5) <(as "$1" 2 | sed 's/to 41600000/to 51200000/') >a.log)",
        {tf_log()});
    CHECK(json_of({"replay", project.path("a.log")}, 1)["fatal_oom"]["size"] == 41'600'000);
    CHECK(json_of({"replay", project.path("a.log"), "--device", "2"}, 1)["fatal_oom"]["size"] == 51'200'000);
}

} // namespace allocsim::test
