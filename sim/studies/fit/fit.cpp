#include "sim/studies/fit/fit.hpp"

#include "sim/engine/parallel.hpp"
#include "sim/studies/shared/measurement.hpp"
#include "traces/base/errors.hpp"

#include <bit>
#include <map>

namespace allocsim {
namespace {

/// A capacity, counted in steps.
using Rung = std::uint64_t;

/// Fixed, so that the capacities tried do not depend on the number of threads.
constexpr std::size_t kRungsAtOnce = 16;
/// What starting a run is charged, in events.
constexpr std::size_t kRunOverhead = 2000;

class FitSearch {
public:
    FitSearch(const PreparedTrace& prepared, const StrategyChoice& strategy, ReplayOptions options,
              const FitOptions& search, Progress progress)
        : trace_(prepared.trace()), strategy_(strategy), options_(std::move(options)), search_(search),
          progress_(std::move(progress)), bottom_(std::max<Rung>(rung_holding(trace_.header.baseline), 1)),
          top_(raw(search.ceiling) / raw(search.step)),
          first_(std::max(rung_holding(least_capacity(prepared)), bottom_)) {}

    Fit run() {
        Fit fit{strategy_};
        if (top_ < bottom_) {
            fit.is_exhaustive = true;
            return fit;
        }
        // Only a strategy whose blocks overlap gets under the lower bound.
        if (first_ > bottom_ && serves(std::min(first_ - 1, top_))) {
            first_ = bottom_;
        }
        climb();
        close_in();
        fit.is_exhaustive = survey(first_, top_ + 1, search_.effort, Until::Answer);
        close_in();
        if (best_) {
            describe_answer(fit, *best_);
        } else if (!has_started_) {
            throw InputError(tried_.rbegin()->second.obstacle);
        } else {
            fit.below = misfit_at(top_);
        }
        fit.runs = tried_.size();
        return fit;
    }

private:
    enum class Until : bool { End, Answer };

    [[nodiscard]] Rung rung_holding(Bytes size) const {
        return raw(size) / raw(search_.step) + (is_multiple(size, search_.step) ? 0 : 1);
    }

    [[nodiscard]] Bytes capacity_at(Rung rung) const { return Bytes{rung * raw(search_.step)}; }

    [[nodiscard]] ReplayOptions options_at(Rung rung) const {
        ReplayOptions options = options_;
        options.device.capacity = capacity_at(rung) - trace_.header.baseline;
        return options;
    }

    /// Returns the work that it took.
    std::uint64_t try_all(const std::vector<Rung>& rungs) {
        std::vector<Measurement> results(rungs.size());
        parallel_for(rungs.size(), jobs_for(strategy_, search_.jobs), [&](std::size_t index) {
            ReplayOptions options = options_at(rungs[index]);
            options.verifies = false;
            results[index] = measure(trace_, strategy_, options);
        });
        std::uint64_t work = 0;
        for (std::size_t index = 0; index < rungs.size(); ++index) {
            const Measurement& result = tried_[rungs[index]] = std::move(results[index]);
            work += result.events + kRunOverhead;
            has_started_ = has_started_ || result.ending != Ending::CannotStart;
            if (result.ending == Ending::Served) {
                best_ = std::min(best_.value_or(top_), rungs[index]);
            }
        }
        if (progress_) {
            // About as many runs as a long trace takes.
            progress_(tried_.size(), std::max<std::size_t>(tried_.size() + 1, 20));
        }
        return work;
    }

    bool serves(Rung rung) {
        if (!tried_.contains(rung)) {
            try_all({rung});
        }
        return tried_.at(rung).ending == Ending::Served;
    }

    /// Most strategies fit a little above the lower bound, and a few far above it or never.
    void climb() {
        for (Uint128 gap = first_ / 8 + 1; !best_; gap *= gap < Uint128{first_} * 4 ? 2U : 16U) {
            const Rung rung = std::min(saturate(first_ + gap - 1), top_);
            if (!serves(rung) && rung == top_) {
                return;
            }
        }
    }

    /// Bisects until the step below the answer has failed.
    void close_in() {
        while (best_) {
            const auto answer = tried_.find(*best_);
            const Rung failing = answer == tried_.begin() ? bottom_ - 1 : std::prev(answer)->first;
            if (*best_ - failing == 1) {
                return;
            }
            try_all({failing + (*best_ - failing) / 2});
        }
    }

    /// Tries the rungs of `[first, end)`, ever more densely. Returns whether the effort sufficed for all of them.
    bool survey(Rung first, Rung end, std::uint64_t effort, Until until) {
        const auto present_end = [&] { return until == Until::Answer ? best_.value_or(end) : end; };
        for (Rung stride = std::bit_floor(present_end() - std::min(first, present_end())); stride > 0; stride /= 2) {
            for (Rung rung = first + stride - 1; rung < present_end();) {
                const std::size_t affordable = effort / (trace_.events.size() + kRunOverhead);
                std::vector<Rung> batch;
                for (; rung < present_end() && batch.size() < std::clamp<std::size_t>(affordable, 1, kRungsAtOnce);
                     rung = saturate(Uint128{rung} + stride)) {
                    if (!tried_.contains(rung)) {
                        batch.push_back(rung);
                    }
                }
                if (effort == 0 && !batch.empty()) {
                    return false;
                }
                effort -= std::min(effort, try_all(batch));
            }
        }
        return true;
    }

    void describe_answer(Fit& fit, Rung answer) {
        const Rung reach = std::min(std::max<Rung>(answer / 8, kRungsAtOnce), top_ - answer);
        survey(answer + 1, answer + reach + 1, search_.effort / 2, Until::End);
        for (const auto& [rung, result] : tried_) {
            if (rung > answer && result.ending != Ending::Served) {
                fit.larger_failure = capacity_at(rung);
            }
        }
        fit.capacity = capacity_at(answer);
        fit.report = replay(trace_, strategy_, options_at(answer));
        if (answer > bottom_) {
            fit.below = misfit_at(answer - 1);
        }
    }

    [[nodiscard]] Misfit misfit_at(Rung rung) const {
        const Bytes capacity = capacity_at(rung);
        if (tried_.at(rung).ending == Ending::CannotStart) {
            return {capacity, kCannotStartCause};
        }
        const Metrics metrics = replay_to_failure(trace_, strategy_, options_at(rung)).metrics;
        const std::optional<FirstRejected>& rejected = metrics.first_rejected;
        if (const std::optional<FirstOom>& oom = metrics.first_oom;
            oom && (!rejected || oom->event < rejected->event)) {
            return {capacity, kOomCauseNames.at(raw(oom->cause)), oom->event, oom->size};
        }
        if (!rejected) {
            throw StrategyFault("it failed a request in one run and served it in the same run again");
        }
        return {capacity, kRejectedCause, rejected->event, rejected->size};
    }

    const Trace& trace_;
    const StrategyChoice& strategy_;
    ReplayOptions options_;
    FitOptions search_;
    Progress progress_;
    /// The valid capacities, and the first that the lower bound allows.
    Rung bottom_;
    Rung top_;
    Rung first_;
    std::map<Rung, Measurement> tried_;
    std::optional<Rung> best_;
    bool has_started_ = false;
};

/// 1 MiB, or for a small trace the power of two below a hundredth of its need.
Bytes default_step(const PreparedTrace& prepared) {
    return std::clamp(Bytes{std::bit_floor(raw(prepared.summary.peak_requested) / 100)}, 1_B, 1_MiB);
}

Bytes default_ceiling(const PreparedTrace& prepared) {
    return std::clamp(Bytes{saturate(Uint128{raw(least_capacity(prepared))} * 64)},
                      ModelDeviceOptions::kDefaultCapacity, ModelDeviceOptions::kMaxCapacity);
}

} // namespace

Bytes least_capacity(const PreparedTrace& prepared) {
    return saturating_add(prepared.summary.peak_requested, prepared.trace().header.baseline);
}

Fit find_fit(const PreparedTrace& prepared, const StrategyChoice& strategy, const ReplayOptions& options,
             const FitOptions& search, const Progress& progress) {
    return FitSearch(prepared, strategy, options, search, progress).run();
}

Fits study(const FitRequest& request, const Listener& listener) {
    Experiment experiment(request.source, request.conditions, listener);
    const PreparedTrace& prepared = experiment.prepared;
    const FitOptions search{.step = request.step.value_or(default_step(prepared)),
                            .ceiling = request.conditions.capacity.value_or(
                                std::max(default_ceiling(prepared), request.step.value_or(0_B))),
                            .jobs = request.conditions.jobs};
    std::vector<Fit> fits;
    for (const StrategyChoice& strategy :
         request.strategies.empty() ? std::vector{experiment.default_strategy()} : request.strategies) {
        fits.push_back(find_fit(prepared, strategy, experiment.options, search, listener.begin("fitting")));
        // Every run of a search knows its capacity.
        experiment.warn_of_idle_settings(strategy, fits.back().capacity.value_or(search.step));
    }
    experiment.warn_of_caveat();
    return {std::move(experiment.prepared), search, std::move(fits)};
}

} // namespace allocsim
