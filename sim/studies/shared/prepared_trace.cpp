#include "sim/studies/shared/prepared_trace.hpp"

#include "sim/analysis/explain/growth.hpp"
#include "strategies/interface/device.hpp"
#include "traces/model/retire_lag.hpp"

#include <algorithm>

namespace allocsim {

LoadedTrace TraceSource::load(const Listener& listener) const {
    LoadedTrace loaded = load_trace(path, options, listener.begin("reading"));
    for (const std::string& warning : loaded.warnings) {
        listener.warn({name() + ": " + warning});
    }
    return loaded;
}

PreparedTrace::PreparedTrace(const TraceSource& source, const Preparation& preparation, const Listener& listener)
    : PreparedTrace(source.load(listener)) {
    if (lacks_history()) {
        warn({std::string(kHistoryHint)}, listener);
    }
    if (preparation.address_order) {
        order_start_state(loaded.trace, *preparation.address_order);
    }
    if (preparation.finds_growth) {
        growth = find_growth(loaded.trace);
    }
    if (const std::optional<Nanos> lag = preparation.retire_lag) {
        if (loaded.trace.times.empty() && *lag > Nanos{}) {
            warn({"the trace has no times", Hint::AboutRetireLag}, listener);
        }
        loaded.trace = with_retire_lag(std::move(loaded.trace), *lag);
    }
}

std::string PreparedTrace::what_if_caveat() const {
    const std::optional<StartState>& start = loaded.trace.header.start;
    const bool starts_mid_run = start && !start->segments.empty();
    const bool has_failed = start && summary.failed_allocs > 0;
    return std::string(starts_mid_run ? "the recording starts mid-run, so what was cached earlier is not in it" : "") +
           (starts_mid_run && has_failed ? ", and " : "") +
           (has_failed ? "the recorded program ran out of memory, so the work that it never did is not in it" : "");
}

bool PreparedTrace::misses_full_device(Bytes capacity) const {
    return retries.count > 0 && !retries.may_be_collections && capacity == kUnknownCapacity;
}

void PreparedTrace::warn(Notice notice, const Listener& listener) {
    if (std::ranges::count(notices, notice) == 0 && std::ranges::count(loaded.warnings, notice.fact) == 0) {
        listener.warn(notices.emplace_back(std::move(notice)));
    }
}

} // namespace allocsim
