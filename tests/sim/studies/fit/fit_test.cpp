#include "sim/studies/fit/fit.hpp"
#include "sim/studies/shared/measurement.hpp"
#include "tests/support/property.hpp"
#include "tests/support/reports.hpp"
#include "tests/support/snapshots.hpp"
#include "tests/support/traces.hpp"
#include "traces/base/errors.hpp"
#include "traces/formats/trace_files.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

struct FitCase {
    PreparedTrace prepared;
    StrategyChoice strategy;
    ReplayOptions options;
    Bytes step;
};

/// Sizes are at the strategy's own grain, so that a hundred steps span its need.
FitCase any_fit_case(Choices& choices) {
    const auto [spec, grain] =
        choices.among<std::pair<const char*, std::uint64_t>>({{"caching", 2 * kMiB},
                                                              {"caching:expandable_segments=True", 4 * kMiB},
                                                              {"caching:max_split_size_mb=24", 4 * kMiB},
                                                              {"caching:per_process_memory_fraction=0.7", 2 * kMiB},
                                                              {"bfc", kMiB},
                                                              {"bfc:garbage-collection=true", kMiB},
                                                              {"rmm-pool", 256},
                                                              {"rmm-pool:initial-size=4096", 256},
                                                              {"tlsf", 100},
                                                              {"tlsf:slab-size=1024", 100},
                                                              {"lds", 1},
                                                              {"pow2-bins", 64},
                                                              {"best-fit", 3},
                                                              {"bump", 64},
                                                              {"size-cache", 4096},
                                                              {"direct", 1}});
    ReplayOptions options;
    options.device.page_size = Bytes{choices.among<std::uint64_t>({1, 1, 3 * grain})};
    options.engine.stalls = !choices.one_in(4);
    const Bytes baseline{choices.among<std::uint64_t>({0, 0, 5 * grain + 1})};
    std::string events = "trim";
    std::vector<std::size_t> live;
    for (std::size_t index = 1; choices.has_more(); ++index) {
        const std::uint64_t kind = choices.below(10);
        if (kind == 9) {
            events += choices.one_in(3) ? "; trim" : fmt::format("; signal 1 {}", index);
        } else if (kind < 5 || live.empty()) {
            events += fmt::format("; alloc b{} {} queue={}", index, grain * choices.below(12), choices.below(4) / 3);
            live.push_back(index);
        } else {
            std::swap(live[choices.below(live.size())], live.back());
            events += fmt::format("; free b{}{}", live.back(), kind == 8 ? fmt::format(" after=1:{}", index) : "");
            live.pop_back();
        }
    }
    LoadedTrace loaded{.trace = sketch(events), .format = "jsonl"};
    loaded.trace.header.baseline = baseline;
    return {PreparedTrace(std::move(loaded)), StrategyChoice(spec), options, Bytes{2 * grain}};
}

bool serves_at(const FitCase& one, Bytes capacity) {
    const Trace& trace = one.prepared.loaded.trace;
    if (capacity == 0_B || capacity < trace.header.baseline) {
        return false;
    }
    ReplayOptions options = one.options;
    options.device.capacity = capacity - trace.header.baseline;
    try {
        return replay(trace, one.strategy, options).metrics.failed_requests() == 0;
    } catch (const InputError&) {
        return false;
    }
}

Fit fit_of(const FitCase& one, const FitOptions& search) {
    return find_fit(std::array{Forecast(one.prepared, one.strategy, one.options)}, search);
}

std::string varlen_sample() { return source_path("traces/samples/gpt_train_varlen.jsonl.zst"); }
std::string queues_sample() { return source_path("traces/samples/two_queues.jsonl"); }

int replay_status(Words arguments, const json& capacity) {
    arguments.insert(arguments.begin(), "replay");
    arguments.insert(arguments.end(), {"--capacity", capacity.dump()});
    return run_program(arguments).status;
}

} // namespace

TEST_CASE("fit finds what a scan of every capacity finds") {
    check_property(90, [](Choices& choices) {
        const FitCase one = any_fit_case(choices);
        const FitOptions search{.step = one.step, .ceiling = Bytes{100 * raw(one.step)}};
        std::optional<Bytes> scanned;
        for (Bytes capacity = one.step; capacity <= search.ceiling && !scanned; capacity += one.step) {
            scanned = serves_at(one, capacity) ? std::optional{capacity} : std::nullopt;
        }
        const Fit fit = fit_of(one, search);
        RC_ASSERT(fit.is_exhaustive);
        RC_ASSERT(raw(fit.capacity.value_or(0_B)) == raw(scanned.value_or(0_B)));
        RC_ASSERT(!fit.larger_failure || (fit.larger_failure > scanned && !serves_at(one, *fit.larger_failure)));

        // As on a trace too long to scan.
        const Fit hasty = fit_of(one, {.step = search.step, .ceiling = search.ceiling, .effort = 0});
        if (hasty.capacity) {
            RC_ASSERT(serves_at(one, *hasty.capacity) && !serves_at(one, *hasty.capacity - one.step));
        }
        RC_ASSERT(hasty.capacity || !serves_at(one, search.ceiling));
        RC_ASSERT(!hasty.is_exhaustive || hasty.capacity == scanned);
    });
}

TEST_CASE("fit finds a capacity that bisection misses") {
    LoadedTrace loaded = load_trace(source_path("tests/data/h200/oom.pickle.zst"), {});
    // With this the search starts among capacities that fail, above some that serve.
    loaded.trace.header.baseline = 700_MiB;
    const FitCase one{PreparedTrace(std::move(loaded)), StrategyChoice("caching"), {.spreads = false}, 2_MiB};
    Bytes scanned = 1400_MiB;
    REQUIRE(scanned < least_capacity(one.prepared));
    while (!serves_at(one, scanned)) {
        scanned += one.step;
    }
    const Fit thorough = fit_of(one, {.step = one.step, .ceiling = 2_GiB});
    const Fit hasty = fit_of(one, {.step = one.step, .ceiling = 2_GiB, .effort = 0});
    CHECK(raw(thorough.capacity.value_or(0_B)) == raw(scanned));
    CHECK(raw(hasty.capacity.value_or(0_B)) > raw(scanned));
    CHECK(!hasty.is_exhaustive);
}

TEST_CASE("a search's quick measurement agrees with the full analysis") {
    check_property(90, [](Choices& choices) {
        const FitCase one = any_fit_case(choices);
        ReplayOptions options = one.options;
        options.device.capacity = Bytes{4096} + one.prepared.summary.peak_requested + Bytes{8 * raw(one.step)};
        const Measurement quick = measure(one.prepared.loaded.trace, one.strategy, options);
        RC_PRE(quick.ending != Ending::CannotStart);
        const Metrics metrics = replay(one.prepared.loaded.trace, one.strategy, options).metrics;
        RC_ASSERT((quick.ending == Ending::Served) == (metrics.failed_requests() == 0));
        RC_ASSERT(quick.expense == expense_of(metrics));
    });
}

TEST_CASE("fit's answers replay and the steps below them fail") {
    const Words arguments{"fit", varlen_sample(), "-s", "tlsf", "-s", "caching", "--step", "8MiB"};
    const json found = json_of(arguments);
    REQUIRE(found["results"].size() == 2);
    for (const json& result : found["results"]) {
        const Words run{varlen_sample(), "-s", result["strategy"]};
        CHECK(replay_status(run, result["capacity"]) == 0);
        CHECK(replay_status(run, result["failure"]["capacity"]) == 1);
        CHECK(result["failure"]["capacity"] == result["capacity"].get<std::uint64_t>() - 8 * kMiB);
        CHECK(result["report"]["verified"] == true);
    }
    CHECK(found["capacity"] == 368 * kMiB);
    for (const char* jobs : {"1", "5"}) {
        Words threaded = arguments;
        threaded.insert(threaded.end(), {"--jobs", jobs});
        CHECK(json_of(threaded) == found);
    }
}

TEST_CASE("fit tells of a larger capacity that fails and of a recording that failed") {
    const std::string path = source_path("tests/data/h200/oom.pickle.zst");
    const json found = json_of({"fit", path, "--step", "4MiB", "--address-order", "falling"});
    const json& larger = found["results"][0]["larger_failure"];
    CHECK(larger > found["capacity"]);
    CHECK(replay_status({path, "--address-order", "falling"}, larger) == 1);
    CHECK(replay_status({path, "--address-order", "falling"}, found["capacity"]) == 0);
    CHECK(found["may_be_too_low"] == true);
    const ProgramResult text = run_program({"fit", path, "--step", "4MiB", "--address-order", "falling"});
    CHECK_THAT(text.out, has("More is not always enough"));
    CHECK_THAT(text.err, has("may be too low"));
}

TEST_CASE("fit adds the baseline and counts stalls") {
    const Scratch scratch;
    const std::string late = scratch.write("late.jsonl", R"({"format":"allocsim","version":1,"baseline_bytes":1000}
{"op":"alloc","id":1,"size":24}
)");
    CHECK(json_of({"fit", late, "-s", "lds"})["capacity"] == 1024);
    CHECK(json_of({"fit", queues_sample(), "-s", "lds"})["capacity"] == 6 * kMiB);
    CHECK_THAT(run_program({"fit", queues_sample(), "-s", "lds"}).out, has("--no-stall"));
    CHECK(json_of({"fit", queues_sample(), "-s", "lds", "--no-stall"})["capacity"] == 11 * kMiB);
}

TEST_CASE("no fit is a finding and says why") {
    const auto cause = [](const std::string& spec) {
        const json found = json_of({"fit", queues_sample(), "-s", spec, "--step", "1MiB", "--capacity", "64MiB"}, 1);
        CHECK(found["capacity"].is_null());
        return found["results"][0]["failure"]["cause"];
    };
    CHECK(cause("tlsf:slab-size=1MiB") == "rejected");
    CHECK(cause("bfc:memory-limit=1MiB") == "capacity");
    CHECK_THAT(run_program({"fit", queues_sample(), "-s", "bfc:memory-limit=1MiB"}).out, has("ceiling"));
    CHECK_THAT(run_program({"fit", queues_sample(), "--capacity", "5MiB"}).out, has("no allocator would"));
    CHECK(json_of({"fit", queues_sample(), "-s", "lds", "--reuse", "immediate"}, 1)["capacity"].is_null());
    CHECK(run_program({"fit", queues_sample(), "-s", "tlsf:slab-size=17", "--capacity", "7MiB"}).status == 2);
    CHECK(run_program({"fit", queues_sample(), "--step", "0"}).status == 2);
    CHECK(run_program({"fit", queues_sample(), "--backend", "host"}).status == 2);
}

} // namespace allocsim::test
