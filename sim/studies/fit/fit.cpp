#include "sim/studies/fit/fit.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

Forecast forecast_for(Experiment& experiment, const FitRequest& request, std::size_t strategy, std::size_t jobs) {
    return experiment.forecast(
        request.strategies.empty() ? experiment.default_strategy() : request.strategies[strategy], jobs);
}

bool serves_on(std::span<const Forecast> forecasts, Bytes device) {
    return attempt_all(forecasts, device).ending == Ending::Served;
}

void solve_fits(Fits& result, const FitRequest& request, const Listener& listener) {
    Experiments& experiments = result.experiments;
    FitOptions& search = result.search = usual_search(experiments, request.conditions.jobs);
    search.step = request.step.value_or(search.step);
    search.ceiling = request.conditions.capacity.value_or(std::max(search.ceiling, search.step));
    result.fits.clear();
    for (std::size_t index = 0; index < std::max<std::size_t>(request.strategies.size(), 1); ++index) {
        std::vector<Forecast> forecasts;
        forecasts.reserve(experiments.size());
        for (Experiment& experiment : experiments) {
            forecasts.push_back(forecast_for(experiment, request, index, search.jobs));
        }
        Fit& fit = result.fits.emplace_back(unknowable(experiments) != nullptr
                                                ? Fit{forecasts.front().strategy()}
                                                : find_fit(forecasts, search, listener.begin("fitting")));
        if (request.gpu && fit.capacity) {
            fit.fits_gpu = request.gpu->usable() >= *fit.capacity && serves_on(forecasts, request.gpu->usable());
        }
        fit.limit = fit.capacity ? find_new_limit(forecasts, *fit.capacity, request.gpu) : std::nullopt;
    }
}

bool fits_hold_for(Experiment& experiment, const Fits& result, const FitRequest& request) {
    for (std::size_t index = 0; index < result.fits.size(); ++index) {
        const Fit& fit = result.fits[index];
        const std::array forecast{forecast_for(experiment, request, index, 1)};
        const std::optional<Bytes> limit = fit.limit ? fit.limit->limit : std::nullopt;
        if ((fit.capacity && !serves_on(forecast, *fit.capacity)) || (limit && !serves_on(forecast, *limit)) ||
            (request.gpu && fit.fits_gpu == true && !serves_on(forecast, request.gpu->usable()))) {
            return false;
        }
    }
    return true;
}

} // namespace

FitOptions usual_search(const Experiments& experiments, std::size_t jobs) {
    Bytes peak;
    Bytes least;
    for (const Experiment& experiment : experiments) {
        peak = std::max(peak, experiment.prepared.summary.peak_requested);
        least = std::max(least, least_capacity(experiment.prepared));
    }
    // The step is 1 MiB, or for a small trace the power of two below a hundredth of its need.
    return {.step = std::clamp(Bytes{std::bit_floor(raw(peak) / 100)}, 1_B, 1_MiB),
            .ceiling = std::clamp(Bytes{saturate(Uint128{raw(least)} * 64)}, ModelDeviceOptions::kDefaultCapacity,
                                  ModelDeviceOptions::kMaxCapacity),
            .jobs = jobs};
}

const Experiment* unknowable(const Experiments& experiments) {
    const Experiment& fullest = *std::ranges::max_element(experiments, {}, [](const Experiment& one) {
        const PreparedTrace& prepared = one.prepared;
        return std::pair{std::max(prepared.recorded.peak_reserved.value_or(0_B), prepared.summary.peak_requested),
                         !prepared.lacks_history()};
    });
    return fullest.prepared.lacks_history() ? &fullest : nullptr;
}

std::string why_at_least(const Experiments& experiments, Bytes answer) {
    for (const Experiment& experiment : experiments) {
        const PreparedTrace& prepared = experiment.prepared;
        if (const Bytes held = prepared.recorded.peak_reserved.value_or(0_B);
            prepared.lacks_history() && held > answer) {
            return fmt::format("{} has no history, and held {}",
                               experiments.files > 1 ? experiment.name : printable(prepared.trace().header.device),
                               format_size(held));
        }
        if (std::string reason = prepared.why_at_least(); !reason.empty()) {
            return reason;
        }
    }
    return experiments.unreadable.empty() ? "" : count_of(experiments.unreadable.size(), "file") + " could not be read";
}

bool Fits::has_finding() const {
    return std::ranges::any_of(fits, [](const Fit& fit) { return fit.has_finding() || fit.fits_gpu == false; });
}

Fits study(const FitRequest& request, const Listener& listener) {
    Fits result{.experiments = {}, .search = {}, .gpu = request.gpu};
    std::size_t jobs = request.conditions.jobs;
    for (const StrategyChoice& strategy : request.strategies) {
        jobs = jobs_for(strategy, jobs);
    }
    solve_for_job(result.experiments, request.sources, request.conditions, listener,
                  {[&] { solve_fits(result, request, listener); },
                   [&](Experiment& other) { return fits_hold_for(other, result, request); }, jobs});
    for (const Fit& fit : result.fits) {
        // Every run of a search knows its capacity.
        result.experiments.front().warn_of_idle_settings(fit.strategy, fit.capacity.value_or(result.search.step));
    }
    for (Experiment& experiment : result.experiments) {
        experiment.warn_of_caveat();
    }
    return result;
}

} // namespace allocsim
