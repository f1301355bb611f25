#include "sim/studies/fit/capacity_search.hpp"

#include "sim/engine/parallel.hpp"
#include "traces/base/errors.hpp"

#include <bit>
#include <map>

namespace allocsim {
namespace {

/// A capacity, counted in steps.
using Rung = std::uint64_t;

/// Fixed, so that the capacities tried do not depend on the number of threads.
constexpr std::size_t kRungsAtOnce = 16;
class FitSearch {
public:
    FitSearch(std::span<const Forecast> forecasts, const FitOptions& search, Progress progress)
        : forecasts_(forecasts), search_(search), progress_(std::move(progress)),
          top_(raw(search.ceiling) / raw(search.step)) {
        for (const Forecast& forecast : forecasts) {
            const Bytes baseline = forecast.prepared().trace().header.baseline;
            bottom_ = std::max(bottom_, rung_holding(baseline));
            first_ = std::max({first_, bottom_, rung_holding(least_capacity(forecast.prepared())),
                               rung_holding(saturating_add(forecast.least_capacity(), baseline))});
            events_ += forecast.prepared().trace().events.size();
            search_.effort = forecast.run_count() > 1 ? search.effort / 10 : search_.effort;
        }
    }

    /// Leaves the fit with only its capacity.
    Fit run() {
        Fit fit{forecasts_.front().strategy()};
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
            fit.capacity = capacity_at(*best_);
        } else if (!has_started_) {
            throw InputError(tried_.rbegin()->second.obstacle);
        }
        return fit;
    }

    void describe(Fit& fit) {
        if (const Rung failing = best_ ? *best_ - 1 : top_; failing >= bottom_) {
            fit.deciding = tried_.at(failing).failing;
            fit.below = misfit_at(failing);
        }
        if (best_) {
            describe_answer(fit, *best_);
        }
        fit.runs = tried_.size();
    }

private:
    enum class Until : bool { End, Answer };

    [[nodiscard]] Rung rung_holding(Bytes size) const {
        return raw(size) / raw(search_.step) + (is_multiple(size, search_.step) ? 0 : 1);
    }

    [[nodiscard]] Bytes capacity_at(Rung rung) const { return Bytes{rung * raw(search_.step)}; }

    [[nodiscard]] Bytes usable_at(Rung rung, const Forecast& forecast) const {
        return capacity_at(rung) - forecast.prepared().trace().header.baseline;
    }

    /// Returns the work that it took.
    std::uint64_t try_all(const std::vector<Rung>& rungs) {
        std::vector<JointAttempt> results(rungs.size());
        parallel_for(rungs.size(), jobs_for(forecasts_.front().strategy(), search_.jobs),
                     [&](std::size_t index) { results[index] = attempt_all(forecasts_, capacity_at(rungs[index])); });

        std::uint64_t work = 0;
        for (std::size_t index = 0; index < rungs.size(); ++index) {
            const Measurement& result = tried_[rungs[index]] = std::move(results[index]);
            work += result.events + 1;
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
                const std::size_t affordable = effort / (events_ + kRunOverhead) / forecasts_.front().run_count();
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
        const Forecast& deciding = forecasts_[fit.deciding];
        fit.report = deciding.report(usable_at(answer, deciding));
    }

    [[nodiscard]] Misfit misfit_at(Rung rung) const {
        const Bytes capacity = capacity_at(rung);
        if (tried_.at(rung).ending == Ending::CannotStart) {
            return {capacity, kCannotStartCause};
        }
        const Forecast& forecast = forecasts_[tried_.at(rung).failing];
        const Metrics metrics = forecast.first_failure(usable_at(rung, forecast));
        const std::optional<FirstRejected>& rejected = metrics.first_rejected;
        if (const std::optional<Oom>& oom = metrics.first_unmet; oom && (!rejected || oom->event < rejected->event)) {
            return {capacity, kOomCauseNames.at(raw(oom->cause)), oom->event, oom->size, oom->ceiling};
        }
        if (rejected) {
            return {capacity, kRejectedCause, rejected->event, rejected->size};
        }
        if (!forecast.prepared().summary.fatal_request && capacity >= least_capacity(forecast.prepared())) {
            throw StrategyFault("it failed a request in one run and served it in the same run again");
        }
        return {capacity, kRecordedCause};
    }

    std::span<const Forecast> forecasts_;
    FitOptions search_;

    Progress progress_;
    /// The valid capacities, and the first that the lower bound allows.
    Rung bottom_ = 1;
    Rung top_;
    Rung first_ = 1;
    /// Of one run of each forecast.
    std::size_t events_ = 0;
    std::map<Rung, JointAttempt> tried_;
    std::optional<Rung> best_;
    bool has_started_ = false;
};

} // namespace

Bytes least_capacity(const PreparedTrace& prepared) {
    const TraceHeader& header = prepared.trace().header;
    return std::max(saturating_add(prepared.summary.peak_requested, header.baseline),
                    header.facts.earlier_peak.value_or(0_B));
}

std::optional<Bytes> find_capacity(std::span<const Forecast> forecasts, const FitOptions& search) {
    return FitSearch(forecasts, search, {}).run().capacity;
}

Fit find_fit(std::span<const Forecast> forecasts, const FitOptions& search, const Progress& progress) {
    FitSearch searcher(forecasts, search, progress);
    Fit fit = searcher.run();
    searcher.describe(fit);
    return fit;
}

} // namespace allocsim
