#include "sim/studies/replay/replay.hpp"
#include "tests/support/profiles.hpp"
#include "tests/support/project.hpp"
#include "tests/support/property.hpp"
#include "traces/io/protobuf.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string tf_profile() { return source_path("traces/samples/tf_attention_oom.xplane.pb.zst"); }

Replay replay_profile(std::span<const ProfiledEvent> events, Bytes limit, const std::string& log = "") {
    const Scratch scratch;
    return study(ReplayRequest{
        .source = {scratch.write("a.xplane.pb", profile_of(events, limit)), {.logs = {scratch.write("a.log", log)}}}});
}

std::string random_requests(Choices& choices) {
    std::string shorthand = "alloc first 700";
    std::vector<std::size_t> live;
    for (std::size_t id = 0; choices.has_more(); ++id) {
        if (!live.empty() && choices.below(5) < 2) {
            std::swap(live[choices.below(live.size())], live.back());
            shorthand += fmt::format("; free b{}", live.back());
            live.pop_back();
        } else {
            shorthand += fmt::format("; alloc b{} {}", id, 1 + choices.below(1U << (10 + choices.below(15))));
            live.push_back(id);
        }
    }
    return shorthand;
}

std::string random_bfc(Choices& choices) {
    return choices.among<std::string>({"bfc", "bfc:garbage-collection=true", "bfc:allow-growth=false",
                                       "bfc:allow-growth=false,spatial-partitioning=lower",
                                       "bfc:allow-growth=false,spatial-partitioning=upper"});
}

bool is_exact(const Replay& result) { return result.report.fidelity && !result.report.fidelity->first_difference; }

} // namespace

TEST_CASE("a whole TensorFlow run is replayed address for address") {
    const json report = json_of({"replay", tf_profile()});
    CHECK(report["trace"]["format"] == "xplane");
    CHECK(report["fidelity"] == json{{"allocs", 3708},
                                     {"allocs_matched", 3708},
                                     {"driver_events", 7},
                                     {"driver_events_matched", 7},
                                     {"first_difference", nullptr}});
    CHECK(report["peak_requested"] == 208'811'816);
    CHECK(report["peak_reserved"] == 266'338'304);
    CHECK(report["explanation"]["peak"]["sites"][0]["site"] == "MatMul_1 [4,1300,1300]");
    CHECK(report["explanation"]["trend"] == "steady");
    const json facts = json_of({"info", tf_profile()});
    CHECK(facts["capacity"] == 256 << 20);
    CHECK(facts["ops"]["mark"] == 9);
}

TEST_CASE("a profile is the same from a plain file, a pipe, or after convert") {
    const Project project;
    project.write("plain.pb", read_content(tf_profile()));
    const std::string lines = project.expect(0, "allocsim convert \"$1\" -", {tf_profile()});
    CHECK(lines == project.expect(0, "allocsim convert plain.pb -"));
    CHECK(lines == project.expect(0, "cat plain.pb | allocsim convert - a.atb >/dev/null && allocsim convert a.atb -"));
    CHECK_THAT(project.expect(0, "allocsim replay a.atb"), has("Exact replay: 3,708 of 3,708"));
}

TEST_CASE("a piped profile too long to hold waits in a temporary file, which is gone afterwards") {
    const ModelledRun run = run_bfc("alloc a 1000; alloc b 5000", "bfc", 1_GiB, 1_GiB);
    const std::string profile = profile_of(run.events, 1_GiB);
    const std::string plane(ProtoMessage(profile).find(1).bytes);
    const std::string other_line = proto(3, proto(4, proto(1, 9) + proto(15, std::string(9U << 20U, 'x'))));
    const Project project;
    project.write("long.pb", proto(1, proto(2, "/host:CPU") + other_line + plane));
    CHECK_THAT(project.expect(0, "mkdir t && cat long.pb | TMPDIR=t allocsim replay - && rmdir t"),
               has("2 of 2 addresses"));
    CHECK_THAT(project.run("cat long.pb | TMPDIR=none allocsim info -").err, has("TMPDIR"));
    project.expect(0, "TMPDIR=none allocsim info long.pb");
}

TEST_CASE("any whole run of the model is read back exactly, with its failure") {
    check_property(300, [](Choices& choices) {
        const std::string spec = random_bfc(choices);
        const Bytes limit = choices.among({20_MiB, 50_MiB + 100_B, 1_GiB});
        const ModelledRun run = run_bfc(random_requests(choices), spec, limit, 2_GiB);
        const Replay result = replay_profile(run.events, limit, run.log);
        // The last collection leaves no trace if its request then fails.
        if (run.log.empty() || spec.find("garbage") == std::string::npos) {
            RC_ASSERT(is_exact(result));
            RC_ASSERT(result.report.metrics.oom == (run.log.empty() ? 0U : 1U));
        }
        RC_ASSERT(result.prepared.loaded.warnings.empty());
        RC_ASSERT(result.report.violation_count() == 0U);
    });
}

TEST_CASE("a run that starts anywhere gets a sound start state, with its live bytes") {
    std::size_t runs = 0;
    std::size_t exact = 0;
    check_property(300, [&](Choices& choices) {
        const std::string spec = random_bfc(choices);
        const std::uint64_t cut = choices.word();
        const ModelledRun run = run_bfc(random_requests(choices), spec, 1_GiB, 2_GiB);
        const auto events = std::span(run.events).subspan(cut % run.events.size());
        const Replay result = replay_profile(events, 1_GiB);
        RC_ASSERT(result.report.violation_count() + result.report.metrics.oom == 0U);
        const Trace& trace = result.prepared.trace();
        Bytes live = trace.header.baseline;
        for (const StartSegment& segment : trace.header.start.value().segments) {
            for (const AddressRange& block : segment.blocks) {
                live += block.size;
            }
        }
        RC_ASSERT(live ==
                  (events[0].is_alloc ? events[0].live - events[0].block.size : events[0].live + events[0].block.size));
        ++runs;
        exact += is_exact(result) ? 1U : 0U;
    });
    CHECK(exact * 10 >= runs * 7);
}

TEST_CASE("a mid-run profile says that it is approximate, unless its log shows the heap") {
    const ModelledRun run = run_bfc("alloc a 4096; alloc b 1024; alloc c 8192; alloc d 256; free b; alloc e 512; "
                                    "free c; alloc f 4096; alloc g 20000",
                                    "bfc:allow-growth=false", 32_KiB, 1_GiB);
    const auto events = std::span(run.events).subspan(5);
    const Replay alone = replay_profile(events, 32_KiB);
    CHECK(alone.prepared.trace().header.baseline == 4352_B);
    CHECK(alone.prepared.trace().header.facts.is_start_fitted);
    CHECK_THAT(alone.prepared.loaded.warnings.at(0), has("approximate"));
    const Replay joined = replay_profile(events, 32_KiB, run.log);
    CHECK(is_exact(joined));
    CHECK(joined.prepared.loaded.warnings.empty());
    CHECK(joined.prepared.trace().start_blocks == 3);
    CHECK(joined.report.metrics.fatal_oom.value().cause == OomCause::Fragmentation);
}

TEST_CASE("a region that the device cut short is told by the fragmentation") {
    const ModelledRun run =
        run_bfc("alloc a 40960; alloc b 256; free a; alloc c 512", "bfc:allow-growth=false", 1_MiB, 600_KiB);
    const Replay result = replay_profile(run.events, 1_MiB);
    CHECK(is_exact(result));
    CHECK(run.peak_reserved < 600_KiB);
    CHECK(result.report.metrics.peak_reserved == run.peak_reserved);
}

TEST_CASE("events of one time are ordered by the live bytes, and lost ones are reported") {
    ModelledRun run =
        run_bfc("alloc a 256; alloc b 512; free a; alloc c 256; free b; alloc d 512", "bfc", 1_GiB, 1_GiB);
    for (ProfiledEvent& event : std::span(run.events).subspan(1)) {
        event.time = 1;
    }
    const Replay tied = replay_profile(run.events, 1_GiB);
    CHECK(is_exact(tied));
    CHECK(tied.prepared.loaded.warnings.empty());

    run = run_bfc("alloc a 256; alloc b 512; free a; alloc c 256", "bfc", 1_GiB, 1_GiB);
    run.events.erase(run.events.begin() + 2);
    const Replay mended = replay_profile(run.events, 1_GiB);
    CHECK(mended.prepared.summary.peak_requested == 768_B);
    CHECK_THAT(mended.prepared.loaded.warnings.at(0), has("lost allocator events in 1 place"));
}

TEST_CASE("a damaged or empty profile is refused with its cause") {
    const std::string whole = read_content(tf_profile());
    const std::vector<ProfiledEvent> wild{
        {.block = {Address{kMaxUint64 - 300}, 512_B}, .requested = 1_B, .live = {}, .peak = {}}};
    const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
        {whole.substr(0, whole.size() / 2), "cut off"},
        {whole + "\x0f more bytes than any field's head has", "malformed"},
        {proto(1, proto(2, "/host:CPU")) + "\x0a\xff\xff\xff\xff\x7f", "the limit"},
        {profile_of({}, 1_GiB), "host_tracer_level"},
        {profile_of(wild, 1_GiB), "impossible"},
    }));
    const Project project;
    project.write("a.pb", bytes);
    CHECK_THAT(project.refusal("allocsim info a.pb"), has(cause));
}

} // namespace allocsim::test
