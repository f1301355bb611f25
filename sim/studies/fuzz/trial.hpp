#pragma once

#include "sim/analysis/findings.hpp"
#include "sim/engine/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "sim/studies/fuzz/draft.hpp"
#include "sim/studies/fuzz/exercise.hpp"

namespace allocsim {

/// The first five are the verifier's.
enum class FailureKind : std::uint8_t {
    Overlap,
    Hazard,
    Misaligned,
    TooShort,
    OutOfBounds,
    Fragmentation,
    Nondeterministic,
    Leak,
    Mismatch,
    Misuse,
    Crash,
    Hang,
    Sanitizer,
    Slow,
    Vacuous
};
inline constexpr auto kFailureNames = std::to_array<std::string_view>(
    {"overlap", "hazard", "misaligned", "too-short", "out-of-bounds", "fragmentation", "nondeterministic", "leak",
     "mismatch", "misuse", "crash", "hang", "sanitizer", "slow", "vacuous"});

/// Plain bytes, so that it can pass from one process to another.
struct Failure {
    FailureKind kind{};
    /// Its position in the trial, where that is known.
    std::optional<std::size_t> event;
    /// Of a hang: it used no processor time.
    bool is_blocked = false;
    /// Of fragmentation: some free range is long enough, and only the strategy's own rules bar it.
    bool has_long_range = false;
    std::array<char, 240> detail{};

    static Failure of(FailureKind kind, std::optional<std::size_t> event, std::string_view detail);
    [[nodiscard]] std::string_view name() const { return kFailureNames.at(raw(kind)); }
};

/// What is being tested.
struct Target {
    StrategyChoice strategy;
    /// With it, the one property is that both place alike.
    std::optional<StrategyChoice> against{};
    /// Then a request that is rejected is like one that runs out of memory.
    bool any_refusal = false;

    [[nodiscard]] bool has_plugin() const {
        return strategy.info().is_plugin || (against && against->info().is_plugin);
    }
    [[nodiscard]] Bytes largest_capacity() const {
        return std::min(strategy.info().largest_capacity, (against ? *against : strategy).info().largest_capacity);
    }
};

/// A trace, and all else that its run depends on.
struct Trial {
    Draft draft;
    /// Each `key=value` is added to the target's specs.
    std::vector<std::string> varied{};
    ModelDeviceOptions device{};
    EngineOptions engine{};
    std::optional<Nanos> retire_lag{};

    /// Throws InputError if the settings contradict each other.
    [[nodiscard]] StrategyChoice applied_to(const StrategyChoice& strategy) const;
};

/// Which properties to hold a trial against.
struct Checks {
    bool safety = true;
    /// The first out-of-memory is not by fragmentation.
    bool fragmentation = false;
    bool recovery = true;
    /// How many more times to run it, each with the host's memory arranged otherwise.
    unsigned repeats = 1;
    /// With `fragmentation`: an out-of-memory of any cause counts as that.
    bool any_oom = false;
};

/// Either may be null.
struct Onlookers {
    /// Sees every run of the trial.
    RunObserver* observer = nullptr;
    /// Gets what the first run exercised.
    Exercise* exercise = nullptr;
};

/// The result of each request. It runs in this process. Throws InputError if the strategy cannot start.
std::vector<Placement> placements_in(const Trial& trial, const StrategyChoice& strategy, RunObserver* observer);

/// The first property that fails, if any. It runs in this process. Throws InputError if a strategy cannot start.
std::optional<Failure> examine(const Target& target, const Trial& trial, const Checks& checks,
                               const Onlookers& onlookers = {});

} // namespace allocsim
