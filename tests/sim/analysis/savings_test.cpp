#include "sim/analysis/explain/program.hpp"
#include "tests/support/catch.hpp"
#include "traces/model/summary.hpp"
#include "traces/model/trace_builder.hpp"

#include <fmt/format.h>

#include <random>

namespace allocsim::test {
namespace {

constexpr std::uint64_t kRandomSites = 6;

/// Sizes are few, so that peaks tie. It may end in a fatal failure, and lacks the blocks of the site `without`.
Trace random_sites(std::uint64_t seed, std::uint64_t without) {
    std::mt19937_64 random(seed);
    TraceBuilder builder;
    std::vector<std::optional<Slot>> live;
    const std::uint64_t events = 1 + (random() % 120);
    for (std::uint64_t event = 0; event < events; ++event) {
        if (!live.empty() && random() % 5 < 2) {
            std::swap(live[random() % live.size()], live.back());
            if (const std::optional<Slot> slot = live.back()) {
                builder.free(*slot, builder.queue(0));
            }
            live.pop_back();
            continue;
        }
        const std::uint64_t site = random() % kRandomSites;
        const NewBlock block{.name = {.value = event},
                             .size = Bytes{(random() % 4) << (random() % 3 * 4)},
                             .queue = builder.queue(0),
                             .detail = {.tag = builder.text(fmt::format("site {}", site))},
                             .failed = event + 1 == events && seed % 2 == 0};
        live.push_back(site == without ? std::nullopt : std::optional{builder.alloc(block)});
    }
    return std::move(builder).finish();
}

} // namespace

TEST_CASE("deleting a site's blocks lowers the peak by exactly what it saves") {
    std::size_t limited = 0;
    for (std::uint64_t seed = 0; seed < 400; ++seed) {
        const Trace trace = random_sites(seed, kRandomSites);
        const Bytes peak = summarize(trace).peak_requested;
        Program program = study_program(trace, peak);
        Bytes at_peak;
        for (std::uint64_t site = 0; site < kRandomSites; ++site) {
            const std::string name = fmt::format("site {}", site);
            INFO("seed " << seed << ", " << name);
            REQUIRE(program.savings[name] == peak - summarize(random_sites(seed, site)).peak_requested);
            at_peak += program.peak_sites[name];
            limited += program.savings[name] < program.peak_sites[name] ? 1U : 0U;
        }
        REQUIRE(at_peak == peak);
    }
    CHECK(limited > 100);
}

} // namespace allocsim::test
