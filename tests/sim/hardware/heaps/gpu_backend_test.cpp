#include "sim/hardware/drivers/gpu_abi.hpp"
#include "tests/sim/hardware/heaps/backends.hpp"

#include <csignal>
#include <set>
#include <sstream>

namespace allocsim::test {
namespace {

constexpr const char* kExpandable = "caching:expandable_segments=True";

void check_one_sentence(const ProgramResult& result, const std::string& part) {
    CHECK(result.status == 3);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has(part));
    CHECK(std::ranges::count(result.err, '\n') == 1);
}

/// Small, and yet it makes a strategy grow, give back and grow again, on two queues.
std::string write_busy_trace(const Scratch& scratch) {
    return scratch.write("busy.jsonl", R"({"op":"alloc","id":1,"size":1001}
{"op":"wait","queue":1,"on":0,"value":1}
{"op":"free","id":1,"after":[[1,1]]}
{"op":"signal","queue":1,"value":1}
{"op":"trim"}
{"op":"alloc","id":2,"size":1100001}
)");
}

std::set<std::string> symbols_in(const std::string& calls) {
    std::istringstream lines(calls);
    std::set<std::string> symbols;
    for (std::string line; std::getline(lines, line);) {
        symbols.insert(line.substr(0, line.find(' ')));
    }
    return symbols;
}

} // namespace

TEST_CASE("without a driver a GPU back end exits 3, and never falls back") {
    const std::string backend = GENERATE("cuda", "hip");
    if (std::filesystem::exists(backend == "cuda" ? "/dev/nvidiactl" : "/dev/kfd")) {
        skip("this machine has a GPU");
        return;
    }
    for (const char* command : {"replay", "compare"}) {
        check_one_sentence(run_program({command, two_queues(), "--backend", backend, "--json"}), " here");
    }
    check_one_sentence(run_program({"probe", "--backend", backend}), " here");
}

TEST_CASE("without a device a GPU back end exits 3") {
    const std::string backend = GENERATE("cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const Words replay{"replay", two_queues(), "--json"};
    check_one_sentence(run_on(backend, replay, "STAND_IN_DEVICES=0"), "GPU here, or none that this process may see");
    check_one_sentence(run_on(backend + ":2", replay, "STAND_IN_DEVICES=2"), "since this process sees 2 GPUs");
    check_one_sentence(run_on(backend, {"replay", two_queues(), "--capacity", "5GiB"}), "has only 4.00 GiB free");
    check_one_sentence(run_on(backend, {"replay", two_queues(), "-s", "driver-pool"}, "STAND_IN_LACKS=pools"),
                       "has no stream-ordered pools");
    check_one_sentence(run_on(backend, {"replay", two_queues(), "-s", kExpandable}, "STAND_IN_LACKS=virtual"),
                       "cannot map memory");
    check_one_sentence(run_on(backend, replay, "STAND_IN_FAIL=cuMemAlloc_v2:1:2,hipMalloc:1:2"),
                       "would not give 3.60 GiB in one piece");
    if (backend == "cuda") {
        check_one_sentence(run_on(backend, replay, "STAND_IN_FAIL=cuInit:1:34"), "is a stub for linking");
        check_one_sentence(run_on(backend, replay, "STAND_IN_FAIL=cuInit:1:803"), "does not start: error 803");
    }
    const BackendResult second =
        run_on(backend + ":1", {"replay", two_queues(), "-s", kExpandable, "--touch", "--json"}, "STAND_IN_DEVICES=2");
    REQUIRE(second.status == 0);
    CHECK(second.report()["backend"] == backend + ":1");
}

TEST_CASE("options that need another back end are bad usage") {
    const auto [options, message] = GENERATE(table<Words, std::string>({
        {{"--touch"}, "--touch needs real memory"},
        {{"--backend", "cdua"}, "did you mean 'cuda'"},
        {{"--backend", "cuda:x"}, "write it like cuda:0"},
        {{"--backend", "cuda:99999999999"}, "write it like cuda:0"},
        {{"--backend", "host:0"}, "only cuda and hip take"},
        {{"-s", "driver-pool"}, "--backend cuda or --backend hip"},
        {{"-s", "driver-pool", "--backend", "host"}, "--backend cuda or --backend hip"},
    }));
    for (const char* command : {"replay", "compare"}) {
        Words words{command, two_queues()};
        words.insert(words.end(), options.begin(), options.end());
        const ProgramResult result = run_program(words);
        CHECK(result.status == 2);
        CHECK_THAT(result.err, has(message));
    }
}

TEST_CASE("a report has what the driver says beside what the model predicts") {
    const std::string backend = GENERATE("cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const BackendResult result = run_on(backend, {"replay", two_queues(), "-s", kExpandable, "--json"});
    REQUIRE(result.status == 0);
    const json report = result.report();
    const json& hardware = report["hardware"];
    CHECK(report["capacity"] == raw(3686_MiB));
    CHECK(report["touch"].is_null());
    CHECK(hardware["free_before"] == raw(4_GiB));
    CHECK(hardware["free_at_peak"] == raw(4_GiB - 24_MiB));
    CHECK(hardware["free_after"] == raw(4_GiB));
    CHECK(hardware["granularity"] == raw(backend == "cuda" ? 2_MiB : 4_KiB));
    CHECK(hardware["calls"]["map"]["count"] == 3);
    CHECK(hardware["model"]["peak_reserved"] == raw(24_MiB));
    CHECK(hardware["streams"] == 2);
    // The sample has three waits and four signals.
    const std::string prefix = backend == "cuda" ? "cu" : "hip";
    CHECK(result.count_of(prefix + "StreamWaitEvent") == 3);
    CHECK(result.count_of(prefix + "EventSynchronize") == 4);
}

TEST_CASE("a driver that refuses memory is an out-of-memory, and the report says whose") {
    if (lacks_stand_in("cuda")) {
        return;
    }
    const auto [strategy, failure] = GENERATE(table<std::string, std::string>({
        {"direct", "cuMemAlloc_v2:2+:2"},
        {kExpandable, "cuMemCreate:5+:2"},
        {kExpandable, "cuMemSetAccess:2+:2"},
        {"driver-pool", "cuMemAllocFromPoolAsync:2+:2"},
    }));
    const Words replay{"replay", two_queues(), "-s", strategy, "--touch"};
    const BackendResult result = run_on("cuda", replay, "STAND_IN_FAIL=" + failure);
    INFO(failure << result.err);
    CHECK(result.status == 1);
    CHECK_THAT(result.out, has("The driver refused memory"));
    CHECK(result.gave_all_back());
}

TEST_CASE("whichever call fails, everything is given back") {
    const std::string backend = GENERATE("cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const Scratch scratch;
    std::set<std::string> tried;
    for (const char* strategy : {"direct", kExpandable, "driver-pool"}) {
        const Words replay{"replay", write_busy_trace(scratch), "-s", strategy, "--touch", "--json"};
        for (const std::string& symbol : symbols_in(run_on(backend, replay).calls)) {
            // What cannot be destroyed stays; and a failed question about a feature means that it is absent.
            const auto names = [&](const char* part) { return symbol.find(part) != std::string::npos; };
            if (std::ranges::any_of(std::array{"Destroy", "CtxRelease", "FreeHost", "HostFree", "StreamSynchronize",
                                               "DeviceGetAttribute", "Granularity"},
                                    names) ||
                !tried.insert(symbol).second) {
                continue;
            }
            const BackendResult result = run_on(backend, replay, "STAND_IN_FAIL=" + symbol + ":1:999");
            INFO(strategy << ' ' << symbol);
            check_one_sentence(result, "error 999");
            CHECK(result.gave_all_back());
        }
    }
    CHECK(tried.size() >= 28);
}

TEST_CASE("Ctrl-C gives everything back, and still ends the program") {
    const auto [backend, command, strategy, symbol] =
        GENERATE(table<std::string, std::string, std::string, std::string>({
            {"cuda", "replay", kExpandable, "cuMemMap:3"},
            {"cuda", "compare", "driver-pool", "cuMemAllocFromPoolAsync:4"},
            {"hip", "replay", "direct", "hipMalloc:3"},
            {"cuda", "probe", "", "cuMemCreate:40"},
        }));
    if (lacks_stand_in(backend)) {
        return;
    }
    const Scratch scratch;
    const Words words = command == "probe" ? Words{command, "-o", scratch.path("costs.json")}
                                           : Words{command, two_queues(), "-s", strategy, "--touch"};
    for (const int signal : {SIGINT, SIGTERM}) {
        const BackendResult result = run_on(backend, words, fmt::format("STAND_IN_RAISE={}:{}", symbol, signal));
        INFO(symbol << result.err);
        CHECK(result.status == 128 + signal);
        CHECK(result.out.empty());
        CHECK(result.gave_all_back());
    }
    CHECK(scratch.file_count() == 0);
}

TEST_CASE("HIP 6 gets the newer layout of its properties") {
    if (lacks_stand_in("hip")) {
        return;
    }
    const BackendResult result =
        run_on("hip", {"replay", two_queues(), "-s", kExpandable, "--touch"}, "STAND_IN_HIP_VERSION=60342134");
    CHECK(result.status == 0);
    CHECK_THAT(result.out, has("HIP 6.3"));
}

TEST_CASE("a HIP runtime of any later version is found") {
    if (lacks_stand_in("hip")) {
        return;
    }
    const Scratch scratch;
    const ProgramResult result = run_script(R"(cp "${0%/*}/stand_ins/hip/libamdhip64.so.5" "$1/libamdhip64.so.$2"
        LD_LIBRARY_PATH=$1 STAND_IN_HIP_VERSION=${2}0100000 allocsim replay "$3" --backend hip)",
                                            {scratch.path(""), GENERATE("8", "12"), two_queues()});
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.out, has("Stand-in GPU"));
}

TEST_CASE("every symbol of the HIP back end resolves in the real library") {
    Words symbols;
#define ALLOCSIM_ADD_SHARED(name, cuda, hip, ...) symbols.emplace_back(#hip);
#define ALLOCSIM_ADD_OWN(name, symbol, ...) symbols.emplace_back(#symbol);
    ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_ADD_SHARED)
    ALLOCSIM_HIP_ONLY_CALLS(ALLOCSIM_ADD_OWN)
    symbols.emplace_back("hipNoSuchCall");
    const ProgramResult result = run_script(R"(LD_LIBRARY_PATH= python3 -c '
import ctypes, sys
try:
    library = ctypes.CDLL("libamdhip64.so.5")
except OSError:
    sys.exit(77)
print(*(name for name in sys.argv[1:] if not hasattr(library, name)))' "$@")",
                                            symbols);
    if (result.status == 77) {
        skip("libamdhip64.so.5 is not installed");
        return;
    }
    CHECK(result.out == "hipNoSuchCall\n");
}

} // namespace allocsim::test
