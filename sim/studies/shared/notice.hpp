#pragma once

#include "traces/base/errors.hpp"
#include "traces/base/progress.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace allocsim {

/// What the user can do about a warning or an error. A study does not know how its request was spelled, so the advice
/// is worded in render/text/notice_text.cpp.
enum class Hint : std::uint8_t {
    None,
    AboutCapacity,
    AboutMoment,
    AboutRetireLag,
    AboutRecordedGpu,
    GiveCapacity,
    RaiseCapacity,
    LowerCapacity,
    GiveFailingConditions,
    TrustPlugin,
    NameStrategy,
    FewerJobs,
    RaiseEffort,
    AllowMerging,
    MakeResults,
    MakeBaseline,
    MakeShards,
    RunShard,
    GiveSameHeading,
    AddSweeps,
    GiveDate,
    Count,
};

/// A warning, or the text of an error.
struct Notice {
    std::string fact;
    Hint hint = Hint::None;
    /// The value that the hint names, if it has one.
    std::string value{};

    bool operator==(const Notice&) const = default;
};

/// An error with a hint. Its `what()` is the fact alone.
template <class Error>
struct Hinted : Error, Notice {
    Hinted(const std::string& what_happened, Hint remedy, std::string named = {})
        : Error(what_happened), Notice{what_happened, remedy, std::move(named)} {}
};

/// `work()`, with that hint added to any InputError.
template <class Work>
decltype(auto) with_hint(Hint hint, Work work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw Hinted<InputError>(error.what(), hint);
    }
}

/// How a study speaks while it works, since that may take hours. By default nobody listens.
struct Listener {
    // Not lambdas, which mislead clang-tidy in every function that leaves one of these to its default.
    static void ignore(const Notice& /*notice*/) {}
    static Progress no_progress(std::string_view /*stage*/) { return {}; }

    std::function<void(const Notice&)> warn = ignore;
    /// Starts a stage, such as "reading", which lasts as long as the result or a copy of it does.
    std::function<Progress(std::string_view)> begin = no_progress;
};

} // namespace allocsim
