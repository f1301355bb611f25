#include "tests/support/prose.hpp"
#include "tests/support/snapshots.hpp"

namespace allocsim::test {
namespace {

constexpr std::uint64_t kGiB = 1024 * kMiB;

std::string made_case(const std::string& name) {
    return source_path("tests/data/cases/" + name + (name.find('.') == std::string::npos ? ".pickle" : ""));
}

/// It must be exact, also after a conversion to either native form.
json exact_case(const std::string& name, int status, std::uint64_t allocs, std::uint64_t driver_calls) {
    const json report = json_of({"replay", made_case(name)}, status);
    CHECK(report["fidelity"] == json{{"allocs", allocs},
                                     {"allocs_matched", allocs},
                                     {"driver_events", driver_calls},
                                     {"driver_events_matched", driver_calls},
                                     {"first_difference", nullptr}});
    const Scratch scratch;
    REQUIRE(run_program({"convert", made_case(name), scratch.path("t.jsonl")}).status == 0);
    REQUIRE(run_program({"convert", scratch.path("t.jsonl"), scratch.path("t.atb")}).status == 0);
    json converted = json_of({"replay", scratch.path("t.atb")}, status);
    converted["trace"] = report["trace"];
    CHECK(converted == report);
    return report;
}

} // namespace

TEST_CASE("memory that is cached for other streams is named as theirs") {
    const json report = exact_case("stream-per-call", 0, 16, 16);
    CHECK(report["peak_footprint"] == 17 * kGiB);
    const json& owners = report["explanation"]["peak"]["owners"];
    REQUIRE(owners.size() == 16);
    CHECK(owners[0] ==
          json{{"queue", owners[0]["queue"]}, {"pool", nullptr}, {"requested", 0}, {"pending", 0}, {"free", kGiB}});
    CHECK(owners[13]["free"] == kGiB);
    CHECK(owners[14]["free"] == 0);
    for (const char* command : {"replay", "tune"}) {
        CHECK_THAT(prose_of({command, made_case("stream-per-call")}), has("14.0 GiB is cached for 14 other streams") &&
                                                                          has("No setting shares it") &&
                                                                          has("peak at 3.00 GiB"));
    }
    CHECK(json_of({"tune", made_case("stream-per-call")})["improves"] == false);
}

TEST_CASE("a failure beside a live graph's idle pool has the cause other-pool") {
    const json report = exact_case("idle-graph-pool", 1, 3, 3);
    CHECK(report["fatal_oom"] == report["first_oom"]);
    CHECK(report["fatal_oom"]["cause"] == "other-pool");
    CHECK(report["fatal_oom"]["device_free"] == 3070 * kMiB);
    CHECK(report["explanation"]["fatal_oom"]["owners"][0]["pool"] == json{1, 0});
    CHECK_THAT(prose_of({"replay", made_case("idle-graph-pool")}),
               has("9.00 GiB that is free belongs to pool (1,0)") && has("while its graph or MemPool lives") &&
                   has("13.00 GiB is allocated by PyTorch, with 9.00 GiB allocated in private pools"));
}

TEST_CASE("a failure in a MemPool beside the default pool's pinned memory has the cause other-pool") {
    const json report = exact_case("oom-in-mempool", 1, 11, 5);
    CHECK(report["fatal_oom"]["cause"] == "other-pool");
    CHECK(report["fatal_oom"]["pool"] == json{0, 1});
    CHECK(report["explanation"]["first_oom"]["owners"][0]["free"] == 9024 * kMiB);
    CHECK_THAT(prose_of({"replay", made_case("oom-in-mempool")}),
               has("The request is in pool (0,1)") && has("belongs to the default pool"));
}

TEST_CASE("nothing is flushed in a capture") {
    const json report = exact_case("capture-oom", 1, 3, 3);
    CHECK(report["fatal_oom"]["cause"] == "capture");
    CHECK(report["fatal_oom"]["ceiling"].is_null());
    CHECK(json_of({"tune", made_case("capture-oom")})["serves"] == false);
    for (const char* command : {"replay", "tune"}) {
        CHECK_THAT(prose_of({command, made_case("capture-oom")}),
                   has("900.0 MiB that is idle") && has("empty_cache before the capture") && !has("ALLOC_CONF"));
    }
}

TEST_CASE("the pools of deleted graphs are released") {
    CHECK(exact_case("released-graph-pools", 0, 6, 10)["peak_reserved"] == 1280 * kMiB);
    CHECK(json_of({"fit", made_case("released-graph-pools")})["capacity"] == 1280 * kMiB);
}

TEST_CASE("a MemPool's destructor releases that pool alone") {
    CHECK(exact_case("mempool-destructor", 0, 5, 5)["peak_reserved"] == 1792 * kMiB);
    CHECK(json_of({"replay", made_case("mempool-destructor"), "-s", "caching"})["driver"]["releases"] == 1);
}

TEST_CASE("frees that wait for another stream are pending and no need") {
    const json report = exact_case("record-stream-pending", 0, 25, 13);
    CHECK(report["peak_footprint"] == 8 * kGiB);
    CHECK(report["at_peak"]["requested"] == 2560 * kMiB);
    CHECK(report["at_peak"]["pending"] == 5632 * kMiB);
    const json fit = json_of({"fit", made_case("record-stream-pending")});
    CHECK(fit["capacity"] == 2560 * kMiB);
    CHECK(fit["results"][0]["report"]["stalls"] > 0);
    CHECK(json_of({"fit", made_case("record-stream-pending"), "--no-stall"})["capacity"] == 8 * kGiB);
    CHECK(json_of({"replay", h200_snapshot("record_stream")})["at_peak"]["pending"] == 160 * kMiB);
}

TEST_CASE("a flush waits for a pending block but does not search again") {
    const json report = exact_case("oom-with-pending", 1, 4, 2);
    CHECK(report["oom"] == 1);
    CHECK(report["fatal_oom"]["cause"] == "pending");
    CHECK(report["fatal_oom"]["device_free"] == 512 * kMiB);
    CHECK(json_of({"replay", made_case("oom-with-pending"), "--address-order", "rising", "-s", "caching"}, 1)["oom"] ==
          1);
}

TEST_CASE("failures that the program survived are no need") {
    const std::string path = made_case("survived-probe");
    const json report = exact_case("survived-probe", 1, 5, 2);
    CHECK(report["recorded"] == json{{"peak_reserved", 6 * kGiB}, {"failures", 3}});
    CHECK(report["first_oom"]["id"] == 2);
    CHECK(report["survived_oom"] == 2);
    CHECK(report["fatal_oom"]["id"] == 8);
    CHECK(report["fatal_oom"]["cause"] == "fragmentation");
    CHECK(report["lower_bound"] == 6720 * kMiB);
    CHECK_THAT(prose_of({"replay", path}),
               has("survived 2 failures") && has("id 8 asked for 4.50 GiB") && !has("no setting"));

    const json fit = json_of({"fit", path, "--alloc-conf", "", "--alloc-conf", "expandable_segments:True"});
    CHECK(fit["results"][0]["capacity"] > 8 * kGiB);
    CHECK(fit["results"][1]["capacity"] <= 6740 * kMiB);
    CHECK(fit["at_least"] == true);
    const json tuned = json_of({"tune", path});
    CHECK(tuned["best_needs"] <= 6740 * kMiB);
    CHECK(json_of({"replay", path, "--alloc-conf", tuned["env"]})["fatal_oom"].is_null());
}

TEST_CASE("a refusal on a device with room claims no ceiling") {
    const json failure = exact_case("refused-with-room", 1, 3, 2)["fatal_oom"];
    CHECK(failure["cause"] == "refused");
    CHECK(failure["ceiling"].is_null());
    CHECK_THAT(prose_of({"replay", made_case("refused-with-room")}),
               has("tried to allocate 2.00 MiB") && has("does not say which") && !has("ceiling"));
    CHECK(json_of({"fit", made_case("refused-with-room")})["capacity"] == 6148 * kMiB);
}

TEST_CASE("a recorded capacity is only what the allocator could get") {
    const std::string path = made_case("others-hold-the-gpu");
    const json failure = exact_case("others-hold-the-gpu", 1, 1, 1)["fatal_oom"];
    CHECK(failure["cause"] == "capacity");
    CHECK(failure["outside"].is_null());
    CHECK_THAT(prose_of({"replay", path}),
               has("only what PyTorch could get") && has("other processes") && !has("larger GPU"));
    CHECK(json_of({"replay", path, "--gpu", "24GiB"}, 1)["fatal_oom"]["outside"] == 23'970 * kMiB);
    CHECK_THAT(prose_of({"fit", path, "--gpu", "24GiB"}),
               has("for the recorded work") && has("23.4 GiB was held outside"));
    CHECK(run_program({"replay", path, "--gpu", "600MiB"}).status == 2);
}

TEST_CASE("a failure under a strategy's ceiling is judged against it") {
    const Words run =
        GENERATE(Words{"replay", made_case("bfc-ceiling.jsonl")},
                 Words{"replay", made_case("rmm-ceiling.csv"), "-s", "rmm-pool:initial-size=1GiB,max-size=1GiB"});
    const json failure = json_of(run, 1)["first_oom"];
    CHECK(failure["cause"] == "fragmentation");
    CHECK(failure["ceiling"] == kGiB);
    CHECK(failure["stranded"] == 512 * kMiB);
    CHECK_THAT(prose_of(run), has("512.0 MiB is free") && !has("fraction,"));
}

TEST_CASE("a lone marker is no history") {
    const json report = json_of({"replay", made_case("lone-marker-device")});
    CHECK(report == json_of({"replay", made_case("lone-marker-device"), "--device", "1"}));
    CHECK(report["trace"]["device"] == "cuda:1");
    CHECK(report["peak_reserved"] == 1228 * kMiB);
}

TEST_CASE("a history without free_completed is read") {
    const json report = exact_case("skip-free-completed", 0, 19, 6);
    CHECK(report["peak_reserved"] == 796 * kMiB);
    CHECK(report["peak_requested"] == 712 * kMiB);
    CHECK_THAT(report["trace"]["warnings"].dump(), has("skip_actions"));
}

TEST_CASE("Ascend's padding is found from the file, and what-ifs keep it") {
    const json report = exact_case("padded-requests", 0, 21, 5);
    CHECK(report["peak_reserved"] == 116 * kMiB);
    CHECK(report["trace"]["device"] == "npu:0");
    CHECK(json_of({"replay", made_case("padded-requests"), "--device", "npu:0", "--alloc-conf", ""})["peak_reserved"] ==
          116 * kMiB);
    CHECK_THAT(json_of({"tune", made_case("padded-requests")})["env"].get<std::string>(),
               has("PYTORCH_NPU_ALLOC_CONF="));
}

TEST_CASE("an XPU's snapshot has that allocator's keys") {
    const json report = exact_case("xpu", 0, 11, 3);
    CHECK(report["trace"]["device"] == "xpu:0");
    CHECK(report["peak_reserved"] == 964 * kMiB);
    const json tuned = json_of({"tune", made_case("xpu"), "--capacity", "700MiB"});
    CHECK(tuned["env"] == "PYTORCH_ALLOC_CONF=expandable_segments:True");
    CHECK(tuned["varied"] == json{"expandable_segments", "large_segment_size_mb"});
    const json split =
        json_of({"replay", made_case("xpu"), "--alloc-conf", "large_segment_size_mb:64,max_split_size_mb:64"});
    CHECK(split["peak_reserved"] == 964 * kMiB);
    CHECK_THAT(split["trace"]["warnings"].dump(), has("does nothing on XPU"));
}

TEST_CASE("the line to paste keeps the keys that do not affect placement") {
    const std::string line = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True,pinned_use_cuda_host_register:True,"
                             "pinned_num_register_threads:8,graph_capture_record_stream_reuse:True";
    const json tuned = json_of({"tune", made_case("other-keys")});
    CHECK(tuned["env"] == line);
    CHECK(tuned["saves"]["footprint"] == 1100 * kMiB);
    CHECK_THAT(prose_of({"compare", made_case("other-keys")}), has(line));
}

} // namespace allocsim::test
