#include "tests/naive_model/analysis.hpp"
#include "tests/naive_model/chaos.hpp"
#include "tests/naive_model/pools.hpp"
#include "tests/naive_model/simple_allocators.hpp"
#include "tests/naive_model/tlsf.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace allocsim::test::model {
namespace {

constexpr std::size_t kMostWords = 1000;
/// Blocks of 256 bytes need a larger device.
constexpr Number kPoolScale = 6;

using AnyContender = std::function<Contender(Choices&, const Scenario&)>;

struct Case {
    Scenario scenario;
    Contender contender;
};

Case any_case(Choices& choices, const AnyContender& any_contender, Number scale = 1) {
    Scenario scenario = any_options(choices);
    scenario.capacity *= scale;
    Contender contender = any_contender(choices, scenario);
    scenario.steps = any_steps(choices, scenario.capacity);
    return {std::move(scenario), std::move(contender)};
}

Contender any_tlsf(Choices& choices, const Scenario& scenario) { return tlsf(any_tlsf_settings(choices, scenario)); }
Contender any_chaotic(Choices& choices, const Scenario& /*scenario*/) { return any_chaos(choices); }

AnyContender always(const Contender& contender) {
    return [=](Choices& /*choices*/, const Scenario& /*scenario*/) { return contender; };
}

AnyContender with_any_granule(Contender (*create)(Number)) {
    return [=](Choices& choices, const Scenario& /*scenario*/) { return create(choices.among<Number>({16, 32, 128})); };
}

std::string text_of(const Breakdown& bytes) {
    return fmt::format("requested {} rounding {} pending {} stranded {} idle {} total {} largest_free {}",
                       raw(bytes.requested), raw(bytes.rounding), raw(bytes.pending), raw(bytes.stranded),
                       raw(bytes.idle), raw(bytes.total), raw(bytes.largest_free));
}

std::string text_of(const Oom& oom) {
    return fmt::format("event {} block {} size {} cause {} {}", oom.event, raw(oom.block), raw(oom.size),
                       kOomCauseNames.at(raw(oom.cause)), text_of(oom.held));
}

std::string text_of(const Metrics& metrics) {
    return fmt::format("\npeak requested {} allocated {} reserved {} footprint {}\nat_peak event {} {}\n"
                       "oom {} rejected {} empty {}\nfirst_oom {}\ncalls {} time {}\nstalls {} time {} waits {}\n",
                       raw(metrics.peak_requested), raw(metrics.peak_allocated), raw(metrics.peak_reserved),
                       raw(metrics.peak_footprint), metrics.peak_event, text_of(metrics.at_peak), metrics.oom,
                       metrics.rejected, metrics.rejected_empty,
                       metrics.first_oom ? text_of(*metrics.first_oom) : "none", metrics.call_counts,
                       raw(metrics.driver_time), metrics.stalls, raw(metrics.stall_time), metrics.queue_waits);
}

std::string text_of(const Fault& fault) {
    return fmt::format("{} of b{} at {}", kViolationNames.at(raw(fault.kind)), fault.block, fault.event);
}

/// The order within one event is open, and so is the other block where there are several.
void check_verdict(const Verdict& verdict, const Findings& expected) {
    auto unlisted = expected.faults;
    for (const Violation& violation : verdict.listed) {
        const Fault fault{violation.event, raw(violation.block), violation.kind};
        const auto match = unlisted.extract(fault);
        if (match.empty()) {
            RC_FAIL("only the product finds " + text_of(fault));
        }
        const std::set<Number>& others = match.mapped();
        const bool blames_rightly = violation.other ? others.contains(raw(*violation.other)) : others.empty();
        RC_ASSERT(blames_rightly);
    }
    if (!unlisted.empty() &&
        (verdict.listed.size() < Verdict::kMostListed || unlisted.begin()->first.event < verdict.listed.back().event)) {
        RC_FAIL("only the model finds " + text_of(unlisted.begin()->first));
    }
    RC_ASSERT(std::ranges::is_sorted(verdict.listed, {}, &Violation::event));
    RC_ASSERT(verdict.listed.size() <= Verdict::kMostListed);
    RC_ASSERT(verdict.count == expected.faults.size());
}

Report check_agreement(const Case& tried, const StrategyChoice& strategy) {
    const Log log = simulate(tried.scenario, tried.contender);
    const Findings expected = analyse(tried.scenario, log, tried.contender.ceiling);
    const std::string placements = placements_of(log);
    RC_LOG() << "-s " << tried.contender.spec << ' ' << describe(tried.scenario) << '\n'
             << placements << '\n'
             << calls_of(log) << '\n';

    const Outcome product = run(product_trace(tried.scenario), strategy, product_options(tried.scenario));
    RC_ASSERT(product.placements == placements);
    check_verdict(product.report.verdict.value(), expected);
    RC_ASSERT(text_of(product.metrics()) == text_of(expected.metrics));
    return product.report;
}

void check_built_in(const AnyContender& any_contender, Number scale = 1) {
    check_property(kMostWords, [&](Choices& choices) {
        const Case tried = any_case(choices, any_contender, scale);
        const Report report = check_agreement(tried, StrategyChoice(tried.contender.spec));
        RC_ASSERT(tried.scenario.reuse == Reuse::Immediate || report.violation_count() == 0U);
    });
}

/// Streams like those of a property, but the same on every run.
std::vector<Choices> fixed_streams(std::size_t count) {
    std::mt19937_64 random(count);
    std::vector<Choices> streams;
    while (streams.size() < count) {
        std::vector<std::uint64_t> words(random() % kMostWords);
        std::ranges::generate(words, std::ref(random));
        streams.emplace_back(std::move(words));
    }
    return streams;
}

/// The names of what happens in at least one of the cases.
std::set<std::string_view> sightings(const AnyContender& any_contender) {
    std::set<std::string_view> seen;
    const auto note = [&](std::string_view name, bool happens) {
        if (happens) {
            seen.insert(name);
        }
    };
    for (Choices& choices : fixed_streams(100)) {
        const Case tried = any_case(choices, any_contender);
        const auto [metrics, faults] =
            analyse(tried.scenario, simulate(tried.scenario, tried.contender), tried.contender.ceiling);
        for (const auto& [fault, others] : faults) {
            seen.insert(kViolationNames.at(raw(fault.kind)));
        }
        for (std::size_t kind = 0; kind < kCallKindNames.size(); ++kind) {
            note(kCallKindNames.at(kind), metrics.call_counts.at(kind) > 0);
        }
        if (metrics.first_oom) {
            seen.insert(kOomCauseNames.at(raw(metrics.first_oom->cause)));
            seen.insert(tried.contender.ceiling > 0 && tried.contender.ceiling < tried.scenario.capacity
                            ? "ceiling"
                            : "no ceiling");
        }
        note("rejection", metrics.rejected > metrics.rejected_empty);
        note("stall", metrics.stall_time > Nanos{});
        note("imposed wait", metrics.queue_waits > 0);
        note("pending bytes", metrics.at_peak.pending > 0_B);
        note("stranded bytes", metrics.at_peak.stranded > 0_B);
        note("idle bytes", metrics.at_peak.idle > 0_B);
    }
    return seen;
}

void check_seen(const std::set<std::string_view>& seen, std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
        INFO(name);
        CHECK(seen.contains(name));
    }
}

/// The number of cases in which flipping the setting moves a block.
int cases_decided_by(bool TlsfSettings::* setting) {
    int count = 0;
    for (Choices& choices : fixed_streams(100)) {
        Scenario scenario = any_options(choices);
        TlsfSettings settings = any_tlsf_settings(choices, scenario);
        scenario.steps = any_steps(choices, scenario.capacity);
        const std::string placements = placements_of(simulate(scenario, tlsf(settings)));
        settings.*setting = !(settings.*setting);
        count += placements == placements_of(simulate(scenario, tlsf(settings))) ? 0 : 1;
    }
    return count;
}

} // namespace

TEST_CASE("model agrees on tlsf") { check_built_in(any_tlsf); }
TEST_CASE("model agrees on bump") { check_built_in(always(bump())); }
TEST_CASE("model agrees on lds") { check_built_in(always(lds())); }
TEST_CASE("model agrees on size-cache") { check_built_in(with_any_granule(size_cache)); }
TEST_CASE("model agrees on pow2-bins") { check_built_in(with_any_granule(pow2_bins)); }
TEST_CASE("model agrees on bfc") { check_built_in(any_bfc, kPoolScale); }
TEST_CASE("model agrees on rmm-pool") { check_built_in(any_rmm_pool, kPoolScale); }
TEST_CASE("model agrees on best-fit") { check_built_in(always(best_fit())); }
TEST_CASE("model agrees on direct") { check_built_in(always(direct())); }

TEST_CASE("model agrees on the violations and metrics of a chaotic strategy") {
    check_property(kMostWords, [](Choices& choices) {
        const Case tried = any_case(choices, any_chaotic);
        check_agreement(tried, StrategyChoice(chaos_info(), tried.contender.spec));
    });
}

TEST_CASE("model cases for tlsf reach every cause of oom that it can have") {
    const auto seen = sightings(any_tlsf);
    check_seen(seen, {{"ceiling", "capacity", "rounding", "pending", "fragmentation"}});
    check_seen(seen, {{"rejection", "stall", "pending bytes", "stranded bytes", "idle bytes"}});
}

TEST_CASE("model cases for tlsf depend on taint clearing and the other switches") {
    CHECK(cases_decided_by(&TlsfSettings::taint_clears) >= 3);
    CHECK(cases_decided_by(&TlsfSettings::has_clean_tail) >= 3);
    CHECK(cases_decided_by(&TlsfSettings::defers_frees) >= 1);
}

TEST_CASE("model cases for the pools reach their limits and waits and releases") {
    check_seen(sightings(any_bfc), {{"ceiling", "release", "stall"}});
    check_seen(sightings(any_rmm_pool), {{"ceiling", "imposed wait", "stall"}});
}

TEST_CASE("model cases for the chaotic strategy reach every violation and device call") {
    const auto seen = sightings(any_chaotic);
    check_seen(seen, kViolationNames);
    check_seen(seen, kCallKindNames);
    check_seen(seen, {{"stall", "imposed wait", "pending bytes", "stranded bytes", "idle bytes"}});
}

} // namespace allocsim::test::model
