// What is added to Catch2's main: a seed, and an exit status that tells a skip from a pass and a failure.

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include <catch2/catch.hpp>
using Listener = Catch::TestEventListenerBase;
#endif

#include "tests/support/skip.hpp"

#include <cstdlib>

namespace {

constexpr int kSkipStatus = 77;

struct Verdict : Listener {
    using Listener::Listener;

    void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
        // Properties are seeded, so that a failure comes back. Set RC_PARAMS to try other seeds or more cases.
        setenv("RC_PARAMS", "seed=1", 0);
    }

    void testRunEnded(const Catch::TestRunStats& run) override {
        const Catch::Counts& assertions = run.totals.assertions;
        // Catch2 would exit with the number of failures.
        if (assertions.failed == kSkipStatus) {
            std::exit(EXIT_FAILURE);
        }
        if (assertions.total() > 0) {
            return;
        }
        if (!allocsim::test::has_skipped) {
            std::cout << "failed, because nothing was checked\n";
        }
        std::exit(allocsim::test::has_skipped ? kSkipStatus : EXIT_FAILURE);
    }
};

} // namespace

CATCH_REGISTER_LISTENER(Verdict)
