#include "strategies/models/caching/options.hpp"
#include "tests/support/property.hpp"
#include "tests/support/traces.hpp"
#include "traces/base/errors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>

// Worked answers. The comparison with an independent model is in tests/sim/studies/replay/snapshot_replay_test.cpp.
namespace allocsim::test {
namespace {

/// Sizes may be written as `16M`.
Outcome run_caching(std::string shorthand, const std::string& settings = "", const ReplayOptions& options = {}) {
    const std::regex mebibytes("([0-9]+)M");
    for (std::smatch match; std::regex_search(shorthand, match, mebibytes);) {
        shorthand = match.prefix().str() + std::to_string(std::stoull(match[1]) << 20U) + match.suffix().str();
    }
    return run(shorthand, "caching:" + settings, options);
}

std::string warnings_for(const std::string& settings, Bytes capacity = kUnknownCapacity) {
    return fmt::format("{}", fmt::join(StrategyChoice("caching:" + settings).warnings(capacity), "; "));
}

} // namespace

TEST_CASE("caching rounds to 512 bytes or to a division of a power of two") {
    const std::string trace = "alloc a 1; alloc b 1200; alloc c 2049; alloc d 5242881";
    CHECK(run_caching(trace).placements == "0:0+512 0:512+1536 0:2048+2560 1:0+5243392");
    CHECK(run_caching(trace, "roundup_power2_divisions=4").placements == "0:0+512 0:512+1536 0:2048+2560 1:0+6291456");
}

TEST_CASE("a list of divisions fills its table and has one spelling") {
    const torch::Rounding rounding = torch::Rounding::parse("[4:1, 16:2, >:8]");
    CHECK(rounding.divisions == std::array<std::uint64_t, 16>{1, 1, 1, 0, 2, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8});
    CHECK(rounding.text() == "[4:1,8:0,16:2,>:8]");
    CHECK(torch::Rounding::parse("[>:4]").text() == "4");
    check_property(16, [](Choices& choices) {
        torch::Rounding table;
        std::ranges::generate(table.divisions, [&] { return choices.among<std::uint64_t>({0, 2, 4}); });
        RC_ASSERT(torch::Rounding::parse(table.text()).divisions == table.divisions);
    });
}

TEST_CASE("expandable segments reuse what ordinary ones cannot") {
    std::string trace;
    for (const char* step : {"alloc {} 16M;", "free {};"}) {
        for (int block = 0; block < 8; ++block) {
            trace += fmt::format(fmt::runtime(step), block);
        }
    }
    trace += "alloc a 32M; alloc b 32M; alloc c 32M; alloc d 32M";
    CHECK(run_caching(trace).metrics().peak_reserved == 256_MiB);
    CHECK(run_caching(trace, "expandable_segments=True").metrics().peak_reserved == 140_MiB);
}

TEST_CASE("caching breaks a tie by address or by age") {
    const std::string trace = "alloc a 12M; alloc b 12M; free a; free b; alloc c 12M";
    CHECK(run_caching(trace).placements.ends_with(" 1:0+12582912"));
    CHECK(run_caching(trace, "tie=age").placements.ends_with(" 0:0+12582912"));
}

TEST_CASE("caching keeps streams and private pools apart and never flushes a private pool") {
    CHECK(run_caching("alloc a 1 queue=1; free a queue=2; alloc b 1 queue=2; alloc c 1 queue=1").placements ==
          "0:0+512 1:0+512 0:0+512");
    const Outcome pools =
        run_caching("alloc a 1 pool=[0,1]; alloc b 1 pool=[0,0]; alloc c 1; free a; free b; free c; trim");
    CHECK(pools.placements == "0:0+512 1:0+512 1:512+512");
    CHECK(pools.metrics().calls(CallKind::Release) == 1);
    CHECK(run_caching("alloc a 1 pool=1", "expandable_segments=True,expandable_private_pools=False")
              .metrics()
              .calls(CallKind::Map) == 0);
}

TEST_CASE("caching gets a block back at once unless another stream still uses it") {
    CHECK(run_caching("alloc a 1; free a after=0:1; alloc b 1").placements == "0:0+512 0:0+512");
    CHECK(run_caching("alloc a 1; free a queue=1 after=1:1; alloc b 1; signal 1 1; alloc c 1").placements ==
          "0:0+512 0:512+512 0:0+512");
}

TEST_CASE("a memory fraction waits for pending frees and tries again before it fails") {
    const auto at_half = [](const char* trace) {
        return run_caching(trace, "per_process_memory_fraction=0.5", with_capacity(100_MiB)).metrics();
    };
    const Metrics waited = at_half("alloc a 30M; free a after=1:1; alloc b 30M; signal 1 1");
    CHECK(waited.oom == 0);
    CHECK(waited.stalls == 1);
    const Oom failure = *at_half("alloc a 30M; alloc b 30M").first_oom;
    CHECK(failure.cause == OomCause::Capacity);
    CHECK(failure.ceiling == 50_MiB);
    CHECK(failure.shortfall() == 10_MiB);
}

TEST_CASE("a reservation may be any share of the device, and a bad one is ignored") {
    const auto under = [](const std::string& reserve) {
        return run_caching("alloc a 1500M", "expandable_segments=True,expandable_segments_reserve=" + reserve,
                           with_capacity(4_GiB));
    };
    for (const char* reserve : {"1.125", "0.5", "2g", "1GB", "0"}) {
        CHECK(under(reserve).metrics().oom == 0);
    }
    CHECK(under("1G").metrics().first_oom->cause == OomCause::Refused);
    CHECK(under("0.25").metrics().first_oom->cause == OomCause::Refused);
    CHECK_THAT(under("1GB").report.strategy.warnings(4_GiB).at(0), has("PyTorch ignores"));
}

TEST_CASE("a free whose pages were unmapped is nothing to stall for") {
    const auto stalls = [](const std::string& size) {
        return run_caching("alloc a " + size + "; alloc pin 20M; free a after=0:1; alloc b 90M; signal 0 1",
                           "expandable_segments=True", with_capacity(100_MiB))
            .metrics()
            .stalls;
    };
    CHECK(stalls("40M") == 0);
    CHECK(stalls("30M") == 1);
}

TEST_CASE("a small reservation of addresses refuses a larger request") {
    CHECK(run_caching("alloc a 1025M; alloc b 2000M", "expandable_segments=True,expandable_segments_reserve=1G")
              .placements == "0:0+1074790400 oom");
}

TEST_CASE("caching takes its settings as PyTorch's users write them") {
    const std::string expected =
        StrategyChoice("caching:expandable_segments=True,roundup_power2_divisions=[256:1,>:8]").spelled_out();
    const std::string conf =
        GENERATE("expandable_segments:True,roundup_power2_divisions:[256:1,>:8]",
                 " roundup_power2_divisions : [256:1, >:8] , expandable_segments:true, backend:native,",
                 "export PYTORCH_CUDA_ALLOC_CONF=\"expandable_segments:True,roundup_power2_divisions:[256:1,>:8]\"",
                 "os.environ['PYTORCH_ALLOC_CONF'] = 'expandable_segments:True,roundup_power2_divisions:[256:1,>:8]'",
                 "'PYTORCH_ALLOC_CONF=expandable_segments=True,roundup_power2_divisions=[256:1,>:8]'");
    CHECK(StrategyChoice("caching").with(caching::conf_items(conf)).spelled_out() == expected);
    CHECK(StrategyChoice(expected).spelled_out() == expected);
}

TEST_CASE("caching refuses what PyTorch refuses") {
    const auto [settings, message] = GENERATE(table<std::string, std::string>({
        {"expandable_segment:True", "did you mean 'expandable_segments'"},
        {"max_split_size_mb:10", "at least large_segment_size_mb, which is 20"},
        {"large_segment_size_mb:64,max_non_split_rounding_mb:32", "max_non_split_rounding_mb must be"},
        {"large_segment_size_mb:10", "too small"},
        {"garbage_collection_threshold:1.0", "above 0 and below 1"},
        {"per_process_memory_fraction:1.5", "not a fraction"},
        {"roundup_power2_divisions:3", "not a power of two"},
        {"roundup_power2_divisions:[256]", "not SIZE:DIVISIONS"},
        {"backend:cudaMallocAsync", "not the caching allocator"},
    }));
    CHECK_THROWS_WITH(StrategyChoice("caching:" + settings), has(message));
}

TEST_CASE("caching warns of an option that does nothing") {
    CHECK(warnings_for("max_split_size_mb:64,max_non_split_rounding_mb:64").empty());
    CHECK(warnings_for("garbage_collection_threshold:0.6,per_process_memory_fraction:0.9", 1_GiB).empty());
    CHECK_THAT(warnings_for("garbage_collection_threshold:0.6", 1_GiB), has("nothing without a memory fraction"));
    CHECK_THAT(warnings_for("per_process_memory_fraction:0.9"), has("give --capacity"));
    CHECK_THAT(warnings_for("max_non_split_rounding_mb:64"), has("nothing without max_split_size_mb"));
    CHECK_THAT(warnings_for("pinned_use_cuda_host_register:True"), has("host memory"));
}

TEST_CASE("caching is safe on several streams under any settings and gives all back") {
    check_property(300, [](Choices& choices) {
        const std::string spec = fmt::format(
            "caching:expandable_segments={},max_split_size_mb={},roundup_power2_divisions={},{}", choices.below(2),
            choices.among({"none", "20", "32"}), choices.among({0, 4}),
            choices.among({"", "tie=age", "per_process_memory_fraction=0.8,garbage_collection_threshold=0.5"}));
        std::string trace;
        std::vector<std::uint64_t> live;
        for (std::uint64_t tick = 1; choices.has_more(); ++tick) {
            const std::uint64_t kind = choices.below(8);
            const std::uint64_t queue = choices.below(3);
            if (kind < 4 || live.empty()) {
                const std::uint64_t bound = std::uint64_t{1} << choices.among({12U, 21U, 24U, 26U});
                trace += fmt::format("alloc {} {} queue={};", live.emplace_back(tick), 1 + choices.below(bound), queue);
            } else if (kind < 7) {
                std::swap(live[choices.below(live.size())], live.back());
                trace += fmt::format("free {} after={}:{};", live.back(), queue, tick);
                live.pop_back();
            } else {
                trace += fmt::format("signal {} {}; {}", queue, tick, choices.one_in(3) ? "trim;" : "");
            }
        }
        for (const std::uint64_t id : live) {
            trace += fmt::format("free {};", id);
        }
        // Only an emptied device has room for this under the fraction.
        trace += fmt::format("signal 0 999; signal 1 999; signal 2 999; alloc last {} queue=3", raw(160_MiB));
        const Outcome outcome = run(trace, spec, with_capacity(200_MiB));
        RC_ASSERT(outcome.report.violation_count() == 0U);
        RC_ASSERT(outcome.metrics().peak_reserved <= 200_MiB);
        RC_ASSERT(!outcome.placements.ends_with("oom"));
    });
}

} // namespace allocsim::test
