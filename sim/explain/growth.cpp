#include "sim/explain/growth.hpp"

#include "sim/explain/steps.hpp"

namespace allocsim {
namespace {

__extension__ using Change = __int128;

constexpr std::size_t kMostGrowing = 5;

Bytes gain_of(Change change) { return Bytes{change > 0 ? saturate(static_cast<Uint128>(change)) : 0}; }

/// How one site's live bytes changed from each step's start to the next.
struct Trend {
    std::vector<Bytes> rises;
    std::size_t falls = 0;
    std::size_t last_rise = 0;
    Change total = 0;
    /// From the last step's start to the end of the trace.
    Change afterwards = 0;
    std::map<std::string, Change> by_via;

    /// Steps that are only inferred may be layers, whose activations are gone by the end.
    [[nodiscard]] bool lasts() const { return 2 * -afterwards <= total; }

    /// It rises in most steps, or it rises now and then to the end and never falls.
    [[nodiscard]] bool is_growth(std::size_t intervals) const {
        const bool is_steady = 4 * rises.size() >= 3 * intervals;
        return total > 0 && rises.size() >= Steps::kFewest - 1 &&
               (is_steady || (falls == 0 && 2 * last_rise >= intervals));
    }
};

/// Follows live bytes by a cheap key, and names only the keys whose bytes outlast a step.
class GrowthTracker {
public:
    GrowthTracker(const Trace& trace, Origins& origins)
        : trace_(trace), origins_(origins), keys_(trace.details.size() + origins.marks().size() + 2),
          live_(trace.slot_count) {}

    std::map<std::string, Trend> follow(const std::vector<std::size_t>& starts) && {
        // Keys after the details' are phases: the start state, before the first mark, and after each.
        std::size_t phase = trace_.details.size();
        auto start = starts.begin();
        for (std::size_t index = 0; index < trace_.events.size(); ++index) {
            if (start != starts.end() && *start == index) {
                end_interval(static_cast<std::size_t>(start++ - starts.begin()));
            }
            const Event& event = trace_.events[index];
            phase += (index == trace_.start_blocks ? 1U : 0U) + (event.op == Op::Mark ? 1U : 0U);
            if (event.op == Op::Alloc && !event.failed()) {
                const std::size_t key = origins_.is_labelled(event) ? event.detail : phase;
                keys_[key].example = index;
                live_[raw(event.slot())] = {key, event.size()};
                add(key, raw(event.size()));
            } else if (event.op == Op::Free) {
                const auto [key, size] = live_[raw(event.slot())];
                add(key, -Change{raw(size)});
            }
        }
        for (const auto& [site, change] : take_changes(false)) {
            trends_[site].afterwards = change;
        }
        return std::move(trends_);
    }

private:
    struct Key {
        Change change = 0;
        /// An alloc that has it.
        std::size_t example = 0;
        bool is_touched = false;
    };

    void add(std::size_t key, Change change) {
        keys_[key].change += change;
        if (!std::exchange(keys_[key].is_touched, true)) {
            touched_.push_back(key);
        }
    }

    std::map<std::string, Change> take_changes(bool is_between_steps) {
        std::map<std::string, Change> by_site;
        for (const std::size_t index : std::exchange(touched_, {})) {
            Key& key = keys_[index];
            if (key.change != 0) {
                const Origin origin = origins_.shared_by(key.example);
                by_site[origin.site] += key.change;
                if (is_between_steps) {
                    trends_[origin.site].by_via[origin.via] += key.change;
                }
            }
            key = {.example = key.example};
        }
        return by_site;
    }

    /// Interval 0 is what comes before the first step.
    void end_interval(std::size_t interval) {
        if (interval == 0) {
            for (const std::size_t index : std::exchange(touched_, {})) {
                keys_[index] = {.example = keys_[index].example};
            }
            return;
        }
        for (const auto& [site, change] : take_changes(true)) {
            Trend& trend = trends_[site];
            trend.total += change;
            trend.falls += change < 0 ? 1U : 0U;
            if (change > 0) {
                trend.rises.push_back(gain_of(change));
                trend.last_rise = interval;
            }
        }
    }

    const Trace& trace_;
    Origins& origins_;
    std::vector<Key> keys_;
    std::vector<std::size_t> touched_;
    /// By slot: the key and the size.
    std::vector<std::pair<std::size_t, Bytes>> live_;
    std::map<std::string, Trend> trends_;
};

GrowingSite describe_trend(const std::string& site, Trend& trend) {
    std::ranges::sort(trend.rises);
    const auto via = std::ranges::max_element(trend.by_via, {}, [](const auto& entry) { return entry.second; });
    return {site, via != trend.by_via.end() ? via->first : "", gain_of(trend.total),
            trend.rises[(trend.rises.size() - 1) / 2], trend.rises.size()};
}

} // namespace

Growth find_growth(const Trace& trace) {
    Origins origins(trace);
    const Steps steps = find_steps(trace, origins);
    Growth growth{steps.name, steps.is_by_marks, steps.starts.size(), {}};
    if (steps.starts.empty()) {
        return growth;
    }
    Trend overall;
    for (auto& [site, trend] : GrowthTracker(trace, origins).follow(steps.starts)) {
        overall.total += trend.total;
        overall.afterwards += trend.afterwards;
        if (trend.is_growth(steps.starts.size() - 1) && (steps.is_by_marks || trend.lasts())) {
            growth.sites.push_back(describe_trend(site, trend));
        }
    }
    std::ranges::stable_sort(growth.sites, std::greater{}, &GrowingSite::total);
    // Without a rise overall, one site only takes over from another.
    const bool is_real = overall.total > 0 && (steps.is_by_marks || overall.lasts());
    growth.sites.resize(is_real ? std::min(growth.sites.size(), kMostGrowing) : 0);
    return growth;
}

} // namespace allocsim
