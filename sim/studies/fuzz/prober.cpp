#include "sim/studies/fuzz/prober.hpp"

#include "sim/studies/fuzz/isolation.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {
namespace {

/// Every step towards a smaller hang takes the whole time limit.
constexpr std::uint64_t kImpatience = 40;
/// A dependence on addresses shows only under some arrangements.
constexpr unsigned kRepeatsForNondeterminism = 6;

} // namespace

Prober::Prober(const Target& target, const Checks& checks, Nanos timeout, const Failure& original)
    : target_(target), checks_(checks), timeout_(timeout), original_(original) {
    checks_.repeats = original.kind == FailureKind::Nondeterministic ? kRepeatsForNondeterminism : checks.repeats;
}

std::optional<Failure> Prober::probe(const Trial& trial) const {
    TimeLimit limit = TimeLimit::of(timeout_);
    if (original_.kind == FailureKind::Hang) {
        Nanos& deciding = original_.is_blocked ? limit.wall : limit.processor;
        deciding = Nanos{raw(deciding) / kImpatience};
    }
    try {
        const bool returns = !target_.has_plugin() && original_.kind < FailureKind::Crash;
        return returns ? examine(target_, trial, checks_) : examine_isolated(target_, trial, checks_, limit);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool Prober::confirms(const Counterexample& example) const {
    return example.failure.kind != FailureKind::Hang ||
           examine_isolated(target_, example.trial, checks_, TimeLimit::of(timeout_));
}

} // namespace allocsim
