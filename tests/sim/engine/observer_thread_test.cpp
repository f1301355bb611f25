#include "sim/engine/observer_thread.hpp"
#include "sim/render/replay.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim::test {
namespace {

class FailsLate final : public RunObserver {
public:
    Flow take(const RunChunk& chunk) override {
        if (chunk.end_event > 20'000) {
            throw std::range_error("far enough");
        }
        return Flow::Continue;
    }
};

} // namespace

TEST_CASE("an analysis beside the engine gives the same report") {
    const PreparedTrace prepared({.trace = generate("pipeline", 3, kEventsWorthAThread + 5000), .format = {}});
    // Too little for it, so that the log has stalls and failures as well as driver calls.
    ReplayOptions options = with_capacity(summarize(prepared.loaded.trace).peak_requested);
    options.explains = true;
    options.moments = {100, 40'000};
    const Report alone = replay(prepared.loaded.trace, StrategyChoice("caching"), options);
    options.has_spare_core = true;
    const Report beside = replay(prepared.loaded.trace, StrategyChoice("caching"), options);
    CHECK(alone.metrics.first_oom);
    CHECK(replay_json(prepared, beside) == replay_json(prepared, alone));
}

TEST_CASE("what an observer throws on its own thread reaches the engine's") {
    // In the last batch, or while the engine goes on.
    const Trace trace = generate("churn", 1, GENERATE(21'000U, 100'000U));
    FailsLate observer;
    ObserverThread beside(observer);
    ModelDevice device({});
    const auto run_to_end = [&] {
        run_engine(trace, StrategyChoice("pow2-bins"), device, {}, std::array<RunObserver*, 1>{&beside});
        beside.finish();
    };
    CHECK_THROWS_AS(run_to_end(), std::range_error);
}

} // namespace allocsim::test
