#include "tests/support/reports.hpp"

namespace allocsim::test {
namespace {

std::string sample(const std::string& name) { return source_path("traces/samples/" + name); }

} // namespace

TEST_CASE("the samples give their recorded peaks") {
    const auto [name, events, peak] = GENERATE(table<const char*, int, int>({
        {"gpt_train_varlen.jsonl.zst", 26'243, 337'664'360},
        {"resnet_train.jsonl.zst", 32'120, 193'979'224},
        {"decode_kv_cache.jsonl.zst", 47'301, 118'460'032},
        {"gpt_small.kineto.json.gz", 2'784, 28'793'260},
    }));
    const json report = json_of({"replay", sample(name)});
    CHECK(report["trace"]["events"] == events);
    CHECK(report["peak_requested"] == peak);
    CHECK(report["lower_bound"] == peak);
    CHECK(json_of({"info", sample(name)})["peak_requested"] == peak);
}

TEST_CASE("a report has every public key with its worked value") {
    // The peak is the second batch beside the busy input-1. Later, staging finds all 10 MiB busy.
    json report = json_of({"replay", two_queues(), "-s", "lds", "--capacity", "10MiB", "--no-stall"}, 1);
    CHECK(report["digest"].get<std::string>().size() == 16);
    report.erase("digest");
    CHECK_THAT(report["summary"].dump(), has("at event 21") && has("still in use") && has("synchronise"));
    report.erase("summary");
    CHECK(report["explanation"]["advice"].size() == 1);
    report["explanation"].erase("advice");
    json& explanation = report["explanation"];
    CHECK(explanation["peak"]["owners"] == json::parse(R"([
        {"queue": null, "pool": null, "requested": 0, "pending": 4194304, "free": 0},
        {"queue": 0, "pool": null, "requested": 4194304, "pending": 0, "free": 0},
        {"queue": 1, "pool": null, "requested": 2097152, "pending": 0, "free": 0}])"));
    explanation["peak"].erase("owners");
    explanation["first_oom"].erase("owners");
    CHECK(report == json::parse(R"({
        "schema": 1, "strategy": "lds:defects=false", "backend": "model",
        "trace": {"format": "jsonl", "device": null, "events": 25, "allocs": 7, "frees": 7, "queues": 2,
                  "start_blocks": 0, "recorded_retries": 0, "baseline_bytes": 0, "warnings": []},
        "capacity": 10485760, "lower_bound": 6291456,
        "peak_requested": 6291456, "peak_allocated": 6291456, "peak_reserved": 10485760, "peak_footprint": 10485760,
        "efficiency": 0.6,
        "at_peak": {"event": 8, "requested": 6291456, "rounding": 0, "pending": 4194304, "stranded": 0, "idle": 0,
                    "largest_free": 0},
        "fragmentation": {"internal": 0.0, "external": 0.0},
        "oom": 1, "rejected": 0, "rejected_empty": 0, "first_rejected": null,
        "first_oom": {"event": 21, "id": "staging", "size": 1048576, "requested": 0, "rounding": 0,
                      "pending": 10485760, "stranded": 0, "idle": 0, "largest_free": 0, "cause": "pending",
                      "short_by": 0, "ceiling": null, "outside": null, "survived": false, "queue": 0, "pool": null,
                      "tried": 1048576, "device_free": 0, "message": null},
        "fatal_oom": null, "survived_oom": 0, "overruled": false, "spread": null, "recorded": null,
        "driver": {"reserves": 1, "releases": 0, "maps": 0, "unmaps": 0, "time_ns": 230000},
        "stalls": 0, "stall_ns": 0, "queue_waits": 0, "clock_ns": 3030000,
        "verified": true, "violations": [], "violation_count": 0, "fidelity": null, "may_be_too_low": false,
        "hardware": null, "touch": null,
        "explanation": {
            "fatal_oom": null, "retries": [],
            "trend": "unknown",
            "peak": {"site_count": 1, "pins": [], "categories": null, "sites": [
                {"site": "allocated after 'batch N'", "bytes": 6291456, "blocks": 3, "largest_block": 4194304,
                 "saves": 5242880, "stack": [], "parts": [
                    {"via": "blocks of 4.00 MiB", "bytes": 4194304, "blocks": 1, "largest_block": 4194304},
                    {"via": "blocks of 1.00 MiB", "bytes": 2097152, "blocks": 2, "largest_block": 1048576}]}]},
            "first_oom": {"request": {"site": "allocated after 'read back'", "via": null},
                          "site_count": 0, "sites": [], "pins": [], "categories": null},
            "at": [], "growth": null}})"));
}

TEST_CASE("the two-queue sample stalls when it is tight and breaks under immediate reuse") {
    const json tight = json_of({"replay", two_queues(), "-s", "lds", "--capacity", "10MiB"});
    CHECK(tight["stalls"] == 2);
    CHECK(tight["stall_ns"] == 1'600'000);

    const Words hasty{"replay", two_queues(), "-s", "lds", "--reuse", "immediate"};
    CHECK(json_of(hasty, 1)["violations"][0] ==
          json::parse(R"({"kind": "hazard", "event": 6, "id": "input-2", "other_id": "input-1"})"));
    CHECK_THAT(run_program(hasty).out, has("id 'input-2' got bytes of id 'input-1'"));
    CHECK(json_of({"replay", two_queues(), "-s", "lds", "--reuse", "immediate", "--no-verify"})["verified"] == false);
}

TEST_CASE("compare ranks by violations then failures then footprint and leaves direct last") {
    CHECK(ranking(json_of({"compare", sample("gpt_train_varlen.jsonl.zst")})) ==
          Words{"best-fit", "lds", "tlsf", "caching", "bfc", "rmm-pool", "pow2-bins", "size-cache", "bump", "direct"});
    CHECK(ranking(json_of({"compare", "-s", "direct", "-s", "lds", "-s", "tlsf:budget=1MiB", "-s", "bump", two_queues(),
                           "--reuse", "immediate"})) == Words{"bump", "tlsf", "lds", "direct"});
    CHECK_THAT(run_program({"compare", two_queues()}).out, has("lower bound") && has("Best: "));
    CHECK_THAT(run_program({"compare", two_queues(), "--capacity", "5MiB"}).out,
               has("1.00 MiB more than the capacity") && has("cause: capacity"));
}

TEST_CASE("compare leaves out a default strategy that cannot start") {
    const json comparison = json_of({"compare", two_queues(), "--capacity", "100"});
    CHECK(comparison["results"].size() == 9);
    CHECK_THAT(comparison["results"][0]["trace"]["warnings"][0].get<std::string>(), has("pow2-bins"));
    CHECK(run_program({"compare", two_queues(), "--capacity", "100", "-s", "pow2-bins"}).status == 2);
}

TEST_CASE("compare goes on past a named strategy that cannot start") {
    const std::string unwilling = plugin_spec("faulty") + ",mood=unwilling";
    const Words command{"compare", two_queues(), "-s", unwilling, "-s", "tlsf"};
    const json comparison = json_of(command);
    CHECK(ranking(comparison) == Words{"tlsf"});
    REQUIRE(comparison["not_started"].size() == 1);
    CHECK_THAT(comparison["not_started"][0]["strategy"].get<std::string>(), has("mood=unwilling"));
    CHECK_THAT(comparison["not_started"][0]["reason"].get<std::string>(), has("cannot start"));
    CHECK_THAT(run_program(command).out, has("mood=unwilling  not started: ") && has("Best: tlsf"));

    const ProgramResult none = run_program(
        {"compare", source_path("traces/samples/h200_train.pickle.zst"), "-s", unwilling, "-s", "driver-pool"});
    CHECK(none.status == 2);
    CHECK_THAT(none.err, has("no strategy can start") && has("libfaulty") && has("has no model"));
}

TEST_CASE("JSON depends on neither the path nor the number of jobs") {
    const ProgramResult from_file =
        run_program({"compare", sample("gpt_small.kineto.json.gz"), "--json", "--jobs", "1"});
    const ProgramResult from_pipe =
        run_script(R"(cat "$1" | allocsim compare - --json --jobs 5)", {sample("gpt_small.kineto.json.gz")});
    CHECK(from_file.status == 0);
    CHECK(from_pipe.out == from_file.out);
    CHECK(json::parse(from_file.out)["results"].back() ==
          json_of({"replay", sample("gpt_small.kineto.json.gz"), "-s", "direct"}));
}

TEST_CASE("generated workloads are the same on every machine and safe under every strategy") {
    const auto [workload, digest] = GENERATE(table<const char*, const char*>({
        {"churn:live=100", "a4c2bda8e227aa65"},
        {"training", "2619143eb34404b8"},
        {"decode", "e2bfb852818d04da"},
        {"pipeline", "39c12459a6a0c8f1"},
    }));
    const Scratch scratch;
    const std::string trace = scratch.path("t.atb.gz");
    CHECK(json_of({"gen", workload, "--events", "3k", "--seed", "9", "-o", trace})["trace"]["format"] == "atb");
    CHECK(json_of({"replay", trace})["digest"] == digest);
    const json comparison = json_of({"compare", trace, "--retire-lag", "20us"});
    for (const json& report : comparison["results"]) {
        CHECK(report["violation_count"] == 0);
        CHECK(report["oom"] == 0);
    }
}

TEST_CASE("a trace's header gives the default strategy and capacity") {
    const std::string trace = source_path("tests/data/everything.jsonl");
    const json report = json_of({"replay", trace}, 1);
    CHECK(report["strategy"] == "lds:defects=false");
    CHECK(report["capacity"] == 4096);
    CHECK(report["first_oom"]["id"] == 18446744073709551615ULL);
    CHECK(json_of({"replay", trace, "--capacity", "1k"}, 1)["capacity"] == 512);
    CHECK_THAT(run_program({"replay", trace, "--capacity", "511"}).err, has("before the recording began"));
    CHECK_THAT(run_program({"info", trace}).out, has("recorded under") && has("1 request in the recording"));
}

TEST_CASE("every command that reads a trace takes --inclusive-upper") {
    const Scratch scratch;
    const std::string table = scratch.write("t", "id,lower,upper,size\na,0,1,16\nb,1,2,32\n");
    CHECK(json_of({"info", table})["peak_requested"] == 32);
    CHECK(json_of({"info", table, "--inclusive-upper"})["peak_requested"] == 48);
    CHECK(json_of({"replay", table, "--inclusive-upper"})["peak_requested"] == 48);
    CHECK(json_of({"compare", table, "--inclusive-upper"})["results"][0]["peak_requested"] == 48);
    CHECK(json_of({"convert", table, scratch.path("t.atb"), "--inclusive-upper"})["peak_requested"] == 48);
    CHECK_THAT(run_program({"info", two_queues(), "--inclusive-upper"}).err, has("--inclusive-upper is ignored"));
}

TEST_CASE("convert describes the interval CSV that it wrote") {
    const Scratch scratch;
    const std::string table = scratch.path("t.CSV.gz");
    const json written = json_of({"convert", two_queues(), table});
    CHECK(written["trace"]["format"] == "minimalloc");
    CHECK(written == json_of({"info", table}));
}

TEST_CASE("ids stay text in the placements file") {
    const Scratch scratch;
    const std::string trace = scratch.write("t", R"({"op":"alloc","id":"a,\"b\"","size":1}
{"op":"alloc","id":"=1+1","size":0}
{"op":"alloc","id":-5,"size":99})");
    CHECK(run_program({"replay", trace, "-s", "lds", "--capacity", "9", "--placements", "-"}).out ==
          "id,status,segment,offset,length\n\"a,\"\"b\"\"\",ok,0,0,1\n'=1+1,rejected,,,\n-5,oom,,,\n");
}

TEST_CASE("bad usage exits 2 with the cause and the nearest valid name") {
    const auto [arguments, message] = GENERATE(table<const char*, const char*>({
        {"", "no command was given"},
        {"repaly $1 --json", "did you mean 'replay'"},
        {"replay", "TRACE is required"},
        {"replay $1 --capasity 1G", "did you mean '--capacity'"},
        {"info $1 extra", "unexpected argument 'extra'"},
        {"replay $1 -s tslf", "did you mean 'tlsf'"},
        {"compare $1 -s lds -s pow2", "did you mean 'pow2-bins'"},
        {"replay $1 -s tlsf:slab_size=1M", "did you mean 'slab-size'"},
        {"replay $1 -s tlsf:taint=clear", "taint: unknown value 'clear'; did you mean 'clears'"},
        {"replay $1 -s tlsf:alignment=24", "not a power of two"},
        {"replay $1 -s tlsf:frontier-capacity=256", "the most is 255"},
        {"replay $1 -s tlsf:defects", "has no value"},
        {"replay $1 -s tlsf:budget=1,budget=2", "given twice"},
        {"replay $1 -s bump:x=1", "has no parameters"},
        {"replay $1 --capacity=-1", "--capacity: '-1' is not a size"},
        {"replay $1 --page-size 0", "--page-size: 0 B is out of range"},
        {"replay $1 --reuse imediate", "did you mean 'immediate'"},
        {"compare $1 --jobs 0", "--jobs: "},
        {"info /no/such/file", "/no/such/file: cannot open it"},
        {"info $(dirname $1)/../../strategies/include", "cannot read it"},
        {"info -", "standard input: the trace is empty"},
        {"convert $1 out.txt", "end it in .jsonl, .atb or .csv"},
        {"gen trainig", "did you mean 'training'"},
        {"gen churn --json", "both need standard output"},
    }));
    const ProgramResult result = run_script(std::string("IFS=; allocsim ") + arguments, {two_queues()});
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has(message));
}

TEST_CASE("a double free exits 2 with the file and the line") {
    const Scratch scratch;
    const std::string trace = scratch.write("t", R"({"op":"alloc","id":7,"size":1}
{"op":"free","id":7}
{"op":"free","id":7})");
    const ProgramResult result = run_program({"replay", trace, "--placements", scratch.path("out.csv")});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has(trace + ": line 3: free of id 7") && has("double free"));
    CHECK(scratch.file_count() == 1);
}

TEST_CASE("a failed write exits 3 and leaves the old file as it was") {
    const Scratch scratch;
    const std::string old = scratch.write("old.jsonl", "precious");
    const ProgramResult result =
        run_script(R"(trap '' XFSZ; ulimit -f 8; allocsim gen churn --events 5k -o "$1")", {old});
    CHECK(result.status == 3);
    CHECK_THAT(result.err, has("cannot write " + old));
    CHECK(read_bytes(old) == "precious");
    CHECK(scratch.file_count() == 1);
    CHECK(run_program({"convert", two_queues(), scratch.path("missing/t.atb")}).status == 3);
    CHECK(run_script("allocsim strategies >&-").status == 3);
}

TEST_CASE("an open descriptor is appended to") {
    const Scratch scratch;
    const std::string log = scratch.write("log", "before\n");
    run_script(R"(allocsim replay "$1" --placements /dev/fd/3 3>>"$2")", {two_queues(), log});
    CHECK(read_bytes(log).starts_with("before\nid,status"));
    CHECK(run_program({"replay", two_queues(), "--placements", "/dev/stdout", "--json"}).status == 2);
}

TEST_CASE("the text report points at a rejected request and at holes that frontiers block") {
    const Words small{"replay", two_queues(), "--capacity", "2MiB"};
    CHECK(json_of(small, 1)["first_rejected"] == json::parse(R"({"event": 1, "id": "input-1", "size": 4194304})"));
    CHECK_THAT(run_program(small).out, has("First rejected, at event 1: id 'input-1'"));
    const std::string pipeline = "allocsim gen pipeline --events 5k | allocsim ";
    CHECK_THAT(run_script(pipeline + "replay -").out, has("one busy free"));
    CHECK_THAT(run_script(pipeline + "compare -").out, has("one busy free"));
    CHECK_THAT(run_script(pipeline + "replay - -s bump").out, has("idle") && !has("one busy free"));
}

TEST_CASE("every command has help with examples and strategies lists its parameters") {
    for (const char* command : {"replay", "compare", "info", "convert", "gen", "strategies"}) {
        const ProgramResult result = run_program({command, "--help"});
        CHECK(result.status == 0);
        CHECK_THAT(result.out, has(std::string("Examples:\n  allocsim ") + command));
    }
    CHECK_THAT(run_program({"strategies"}).out, has("frontier-capacity=8") && has("models IREE"));
    CHECK(json_of({"strategies"})["strategies"][0]["parameters"][0]["default"] == "16");
}

} // namespace allocsim::test
