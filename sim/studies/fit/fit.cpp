#include "sim/studies/fit/fit.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {

FitOptions usual_search(const std::deque<Experiment>& experiments, std::size_t jobs) {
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

bool lack_history(const std::deque<Experiment>& experiments) {
    return std::ranges::all_of(experiments, [](const Experiment& one) { return one.prepared.lacks_history(); });
}

std::string why_at_least(const std::deque<Experiment>& experiments, Bytes answer) {
    for (const Experiment& experiment : experiments) {
        const PreparedTrace& prepared = experiment.prepared;
        if (const Bytes held = prepared.recorded.peak_reserved.value_or(0_B);
            prepared.lacks_history() && held > answer) {
            return fmt::format("{} has no history, and held {}", printable(prepared.trace().header.device),
                               format_size(held));
        }
        if (std::string reason = prepared.why_at_least(); !reason.empty()) {
            return reason;
        }
    }
    return "";
}

bool Fits::has_finding() const {
    return std::ranges::any_of(fits, [](const Fit& fit) { return fit.has_finding() || fit.fits_gpu == false; });
}

Fits study(const FitRequest& request, const Listener& listener) {
    std::deque<Experiment> experiments;
    add_every_gpu(experiments, request.source, request.conditions, listener);
    FitOptions search = usual_search(experiments, request.conditions.jobs);
    search.step = request.step.value_or(search.step);
    search.ceiling = request.conditions.capacity.value_or(std::max(search.ceiling, search.step));
    std::vector<Fit> fits;
    for (std::size_t index = 0; index < std::max<std::size_t>(request.strategies.size(), 1); ++index) {
        std::vector<Forecast> forecasts;
        forecasts.reserve(experiments.size());
        for (Experiment& experiment : experiments) {
            forecasts.push_back(experiment.forecast(
                request.strategies.empty() ? experiment.default_strategy() : request.strategies[index], search.jobs));
        }
        Fit& fit =
            fits.emplace_back(lack_history(experiments) ? Fit{forecasts.front().strategy()}
                                                        : find_fit(forecasts, search, listener.begin("fitting")));
        if (request.gpu && fit.capacity) {
            const Bytes usable = request.gpu->usable();
            fit.fits_gpu = usable >= *fit.capacity && attempt_all(forecasts, usable).ending == Ending::Served;
        }
        // Every run of a search knows its capacity.
        experiments.front().warn_of_idle_settings(fit.strategy, fit.capacity.value_or(search.step));
    }
    for (Experiment& experiment : experiments) {
        experiment.warn_of_caveat();
    }
    return {std::move(experiments), search, request.gpu, std::move(fits)};
}

} // namespace allocsim
