#include "sim/analysis/explain/growth.hpp"

#include "sim/analysis/explain/steps.hpp"

namespace allocsim {
namespace {

__extension__ using Change = __int128;

constexpr std::size_t kMostGrowing = 5;

Bytes gain_of(Change change) { return Bytes{change > 0 ? saturate(static_cast<Uint128>(change)) : 0}; }

/// How one site's live bytes changed from each step's start to the next.
struct SiteTrend {
    /// The site; for tags that differ only in their numbers, their family.
    std::string name;
    std::vector<Bytes> rises;
    Change risen = 0;
    std::size_t falls = 0;
    std::size_t first_rise = 0;
    std::size_t last_rise = 0;
    Change total = 0;
    /// From the last step's start to the end of the trace.
    Change afterwards = 0;
    std::map<std::string, Change> by_via;
    bool is_of_forward = false;

    void add(Change change, std::size_t interval) {
        total += change;
        falls += change < 0 ? 1U : 0U;
        if (change > 0) {
            rises.push_back(gain_of(change));
            risen += change;
            first_rise = rises.size() == 1 ? interval : first_rise;
            last_rise = interval;
        }
    }

    [[nodiscard]] bool is_steady(std::size_t intervals) const { return 4 * rises.size() >= 3 * intervals; }

    /// Steps that are only inferred may be layers, whose activations are gone by the end.
    [[nodiscard]] bool lasts() const { return 2 * -afterwards <= risen; }

    /// It rises in most steps and keeps most of that, or it rises now and then to the end and never falls.
    [[nodiscard]] bool is_growth(std::size_t intervals) const {
        // A one-off rise spans adjacent steps. Two alike that lie apart are the start of a series.
        const bool recurs = rises.size() >= Steps::kFewest - 1 ||
                            (rises.size() == 2 && rises[0] == rises[1] && last_rise > first_rise + 2);
        return recurs && 2 * total > risen && (is_steady(intervals) || (falls == 0 && 2 * last_rise >= intervals));
    }
};

struct Trends {
    SiteTrend overall;
    std::map<std::string, SiteTrend> by_site;
};

/// Follows live bytes by a cheap key, and names only the keys whose bytes outlast a step.
class GrowthTracker {
public:
    GrowthTracker(const Trace& trace, Origins& origins)
        : trace_(trace), origins_(origins), keys_(trace.details.size() + origins.marks().size() + 2),
          live_(trace.slot_count) {}

    Trends follow(const std::vector<std::size_t>& starts) && {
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
                const std::size_t key =
                    origins_.is_labelled(event) || origins_.is_bare_backward(index) ? event.detail : phase;
                keys_[key].example = index;
                live_[raw(event.slot())] = {key, event.size()};
                add(key, raw(event.size()));
            } else if (event.op == Op::Free) {
                const auto [key, size] = live_[raw(event.slot())];
                add(key, -Change{raw(size)});
            }
        }
        for (const auto& [site, change] : take_changes(false)) {
            trends_.by_site[site].afterwards = change;
            trends_.overall.afterwards += change;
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
                const std::string tag = origins_.tag_of(trace_.events[key.example]);
                const std::string family = mark_family(tag) + origin.site.substr(tag.size());
                SiteTrend& trend = trends_.by_site[family];
                trend.name = trend.name.empty() || trend.name == origin.site ? origin.site : family;
                trend.by_via[origin.via] += is_between_steps ? key.change : 0;
                trend.is_of_forward =
                    origins_.stacks().work_of(trace_.detail(trace_.events[key.example]).stack).work == Work::Forward;
                by_site[family] += key.change;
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
        Change overall = 0;
        for (const auto& [site, change] : take_changes(true)) {
            trends_.by_site[site].add(change, interval);
            overall += change;
        }
        trends_.overall.add(overall, interval);
    }

    const Trace& trace_;
    Origins& origins_;
    std::vector<Key> keys_;
    std::vector<std::size_t> touched_;
    /// By slot: the key and the size.
    std::vector<std::pair<std::size_t, Bytes>> live_;
    Trends trends_;
};

GrowingSite describe_trend(SiteTrend& trend) {
    std::ranges::sort(trend.rises);
    const auto via = std::ranges::max_element(trend.by_via, {}, [](const auto& entry) { return entry.second; });
    return {trend.name,           via != trend.by_via.end() ? via->first : "",
            gain_of(trend.total), trend.rises[(trend.rises.size() - 1) / 2],
            trend.rises.size(),   trend.is_of_forward};
}

Growth growth_over(const Steps& steps, const Trace& trace, Origins& origins) {
    Growth growth{steps.name, steps.is_by_marks, steps.starts.size(), {}};
    if (steps.starts.empty()) {
        return growth;
    }
    auto [overall, by_site] = GrowthTracker(trace, origins).follow(steps.starts);
    const std::size_t intervals = steps.starts.size() - 1;
    // Without a rise overall after the first step, one site only takes over from another.
    if ((overall.total <= 0 && !overall.is_steady(intervals)) || overall.last_rise <= 1 ||
        (!steps.is_by_marks && !overall.lasts())) {
        return growth;
    }
    for (auto& [site, trend] : by_site) {
        if (trend.is_growth(intervals) && (steps.is_by_marks || trend.lasts())) {
            growth.sites.push_back(describe_trend(trend));
        }
    }
    std::ranges::stable_sort(growth.sites, std::greater{}, &GrowingSite::total);
    growth.sites.resize(std::min(growth.sites.size(), kMostGrowing));
    return growth;
}

} // namespace

Growth find_growth(const Trace& trace, Origins& origins) {
    const Steps steps = find_steps(trace, origins);
    Growth growth = growth_over(steps, trace, origins);
    if (steps.starts.empty()) {
        return growth;
    }
    const Growth later = growth_over(find_later_steps(trace, origins, steps), trace, origins);
    return later.total() > growth.total() ? later : growth;
}

} // namespace allocsim
