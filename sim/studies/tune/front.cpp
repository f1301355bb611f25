#include "sim/studies/tune/front.hpp"

#include "sim/engine/parallel.hpp"

namespace allocsim {
namespace {

std::ptrdiff_t key_count(const Setting& setting) {
    return std::ranges::count_if(setting, [](std::size_t value) { return value > 0; });
}

class FrontSearch {
public:
    FrontSearch(std::span<const TuningCase> cases, const SettingWalk& walk, const Demands& demands, std::size_t jobs)
        : cases_(cases), walk_(walk), demands_(demands), jobs_(jobs), baseline_(race(baselines_of(cases), {})) {}

    Front run() && {
        walk_.run([this](std::span<Contender> batch) { judge(batch); }, [this] { return leaders(); });
        std::ranges::sort(front_.settings, {}, [](const Tradeoff& one) { return one.expense.footprint; });
        return std::move(front_);
    }

private:
    [[nodiscard]] std::vector<Setting> leaders() const {
        std::vector<Setting> settings;
        std::ranges::transform(front_.settings, std::back_inserter(settings), &Tradeoff::setting);
        if (demands_.favourite) {
            settings.push_back(*demands_.favourite);
        }
        return settings;
    }

    [[nodiscard]] bool is_beaten(const Expense& expense) const {
        return std::ranges::any_of(front_.settings,
                                   [&](const Tradeoff& rival) { return rival.expense.beats(expense); });
    }

    [[nodiscard]] Measurement race(std::span<const StrategyChoice> strategies, const GiveUp& give_up) const {
        return measure_all(
            cases_, strategies, [this](const TuningCase& one) { return demands_.race_capacity(one); }, give_up);
    }

    /// A batch is judged by the front as it was before.
    void judge(std::span<Contender> batch) {
        const bool is_size_unknown = demands_.race_capacity(cases_.front()) == kUnknownCapacity;
        std::vector<Measurement> results(batch.size());
        parallel_for(batch.size(), jobs_for(cases_.front().fixed, jobs_), [&](std::size_t index) {
            const bool is_present = batch[index].setting == walk_.space.present();
            results[index] = race(batch[index].strategies, [&](const Expense& so_far) {
                // To take all of a device of unknown size is quick, but no advice.
                return (so_far.footprint >= kUnknownCapacity && !is_present && is_size_unknown) || is_beaten(so_far);
            });
        });
        for (std::size_t index = 0; index < batch.size(); ++index) {
            ++front_.tried;
            front_.dropped += results[index].ending == Ending::GivenUp ? 1U : 0U;
            if (results[index].ending == Ending::Served) {
                admit({std::move(batch[index]), results[index].expense, results[index].once});
            }
        }
    }

    /// To change nothing is simplest. Then come the fewest keys, and then the values in their order.
    [[nodiscard]] auto complexity(const Contender& contender) const {
        const Setting& setting = contender.setting;
        return std::tuple{contender.strategies.front().spelled_out() != cases_.front().baseline.spelled_out(),
                          key_count(setting), Setting(setting.rbegin(), setting.rend())};
    }

    /// One that costs just what the baseline does changes nothing, so it must not take the place of a baseline that
    /// failed.
    [[nodiscard]] bool imitates_baseline(const Tradeoff& one) const {
        return baseline_.ending == Ending::Served && one.expense == baseline_.expense &&
               one.setting != walk_.space.present() && one.setting != demands_.favourite;
    }

    /// Where the size of the device comes first, a further key must earn its place.
    [[nodiscard]] bool is_needlessly_complex(const Tradeoff& one) const {
        return !demands_.devices.empty() && std::ranges::any_of(front_.settings, [&](const Tradeoff& rival) {
            return key_count(rival.setting) < key_count(one.setting) &&
                   rival.expense.footprint - Bytes{raw(rival.expense.footprint) / 200} <= one.expense.footprint &&
                   rival.expense.time - Nanos{raw(rival.expense.time) / 10} <= one.expense.time;
        });
    }

    [[nodiscard]] bool meets_demands(const Contender& contender) const {
        const std::vector<Forecast> forecasts = forecasts_of(cases_, contender.strategies);
        const auto fits = [&](Bytes device) { return attempt_all(forecasts, device).ending == Ending::Served; };
        if (!std::ranges::all_of(demands_.devices, fits)) {
            return false;
        }
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            const Bytes capacity = demands_.race_capacity(cases_[index]);
            if (capacity != kUnknownCapacity && forecasts[index].attempt(capacity).ending != Ending::Served) {
                return false;
            }
        }
        return true;
    }

    void admit(Tradeoff one) {
        std::vector<Tradeoff>& settings = front_.settings;
        const auto equal = std::ranges::find(settings, one.expense, &Tradeoff::expense);
        if (is_beaten(one.expense) || imitates_baseline(one) || is_needlessly_complex(one) ||
            (equal != settings.end() && complexity(*equal) <= complexity(one)) || !meets_demands(one)) {
            return;
        }
        std::erase_if(settings, [&](const Tradeoff& rival) {
            return one.expense == rival.expense || one.expense.beats(rival.expense);
        });
        settings.push_back(std::move(one));
    }

    std::span<const TuningCase> cases_;
    const SettingWalk& walk_;
    const Demands& demands_;
    std::size_t jobs_;
    Measurement baseline_;
    Front front_;
};

} // namespace

Front find_front(std::span<const TuningCase> cases, const SettingWalk& walk, const Demands& demands, std::size_t jobs) {
    return FrontSearch(cases, walk, demands, jobs).run();
}

} // namespace allocsim
