#include "sim/studies/tune/tune.hpp"
#include "sim/studies/fit/fit.hpp"

namespace allocsim {
namespace {

StrategyChoice strategy_to_tune(Experiment& experiment) {
    if (const std::string_view on_gpu = experiment.prepared.trace().header.gpu_allocator;
        !experiment.prepared.own && !on_gpu.empty()) {
        return StrategyChoice(on_gpu);
    }
    if (experiment.trace().header.facts.program) {
        throw InputError(experiment.name + ": a compiled program has no setting to tune, since XLA has chosen its "
                                           "offsets; allocsim plan tells how far they are from the best");
    }
    if (!experiment.prepared.own) {
        experiment.warn(
            {"the trace names no allocator, so " + std::string(kFallbackStrategy) + " is tuned", Hint::NameStrategy});
    }
    return StrategyChoice(experiment.default_strategy().info().name);
}

Forecast baseline_of(const TuningCase& one) { return {*one.prepared, one.baseline, one.options}; }

/// Every rank gets the same line.
Forecast winner_of(const TuningCase& one, const Tuning& tuning) {
    if (tuning.keeps_baseline()) {
        return baseline_of(one);
    }
    return {*one.prepared, on_recorded_platform(*one.prepared, tuning.cases.front().best.strategy), one.options};
}

/// Whether all that was found for other cases is true of this one too.
bool holds_for(const TuningCase& one, const Tuning& tuning) {
    const auto fits = [](const Forecast& forecast, std::optional<Bytes> device) {
        return !device || attempt_all({&forecast, 1}, *device).ending == Ending::Served;
    };
    const Forecast winner = winner_of(one, tuning);
    const bool must_serve = one.capacity() != kUnknownCapacity && tuning.best_serves();
    const std::optional<Bytes> limit = tuning.limit ? tuning.limit->limit : std::nullopt;
    return fits(winner, tuning.best_needs) && fits(winner, limit) &&
           (tuning.keeps_baseline() || fits(baseline_of(one), tuning.baseline_needs)) &&
           (!must_serve || winner.attempt(one.capacity()).ending == Ending::Served);
}

/// The capacity that the user has asked about, or a higher limit if the winner fails under the recorded one.
std::optional<NewLimit> limit_for_winner(std::span<const TuningCase> cases, const Tuning& tuning,
                                         std::optional<Bytes> capacity) {
    if (tuning.cases.front().best.strategy.limit_advice() == nullptr || !tuning.best_needs) {
        return std::nullopt;
    }
    std::vector<Forecast> forecasts;
    for (const TuningCase& one : cases) {
        forecasts.push_back(winner_of(one, tuning));
    }
    std::optional<NewLimit> limit = find_new_limit(forecasts, *tuning.best_needs, std::nullopt);
    if (!limit || !capacity) {
        return tuning.best_serves() ? std::nullopt : limit;
    }
    limit->limit = capacity <= limit->gpu.value_or(*capacity) ? capacity : std::nullopt;
    limit->is_generous = false;
    return tuning.best_serves() && limit->is_settable ? limit : std::nullopt;
}

} // namespace

bool TuneResult::shows_only_failures() const {
    return std::ranges::all_of(experiments, [](const Experiment& one) { return one.prepared.shows_only_failure(); });
}

std::size_t TuneResult::steps() const {
    std::size_t sum = 0;
    for (const TuningCase& one : cases) {
        if (one.prepared->steps.steps == 0) {
            return 0;
        }
        sum += one.prepared->steps.steps;
    }
    return sum;
}

TuneResult study(const TuneRequest& request, const Listener& listener) {
    TuneResult result;
    Experiments& experiments = result.experiments;
    std::optional<StrategyChoice> named = request.strategy;
    const Aim aim = request.aim.value_or(request.conditions.capacity ? Aim::Time : Aim::Fit);
    const auto case_of = [&](Experiment& experiment) {
        if (!named) {
            named = strategy_to_tune(experiment);
        }
        experiment.warn_of_idle_settings(*named, experiment.options.device.capacity);
        return tuning_case(experiment.name, experiment.prepared, experiment.options, *named, experiment.prepared.own);
    };
    const auto solve = [&] {
        while (result.cases.size() < experiments.size()) {
            result.cases.push_back(case_of(experiments[result.cases.size()]));
        }
        const TuneOptions options{aim, usual_search(experiments, request.conditions.jobs), request.keys};
        result.tuning = unknowable(experiments) != nullptr || result.shows_only_failures()
                            ? untuned(result.cases, options)
                            : tune(result.cases, options, listener.begin("tuning"));
        result.tuning.limit = limit_for_winner(result.cases, result.tuning, request.conditions.capacity);
    };
    solve_for_job(experiments, request.sources, request.conditions, listener,
                  {solve, [&](Experiment& other) { return holds_for(case_of(other), result.tuning); },
                   named ? jobs_for(*named, request.conditions.jobs) : request.conditions.jobs});
    for (std::size_t index = 0; index < result.cases.size(); ++index) {
        // The aim of the smallest device does not rest on the recorded one's size.
        if (aim == Aim::Fit) {
            experiments[index].warn_of_caveat();
        } else {
            experiments[index].warn_of_doubts(result.tuning.cases[index].best);
        }
    }

    return result;
}

} // namespace allocsim
