#include "sim/studies/shared/prepared_trace.hpp"

#include "sim/studies/shared/fixed_offsets.hpp"
#include "sim/studies/shared/job_files.hpp"
#include "sim/studies/shared/recorded_variant.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/devices.hpp"
#include "traces/model/retire_lag.hpp"

#include <algorithm>
#include <fmt/ranges.h>

namespace allocsim {

namespace {

Bytes peak_of(const Trace& trace, const TraceSummary& summary) {
    return std::max(saturating_add(summary.peak_requested, trace.header.baseline),
                    find_recorded_memory(trace).peak_reserved.value_or(0_B));
}

/// One that died or failed, else the fullest of those with a history.
void put_neediest_first(std::vector<LoadedTrace>& traces) {
    if (traces.size() < 2) {
        return;
    }
    std::multimap<std::tuple<bool, bool, bool, Bytes, Bytes>, LoadedTrace, std::greater<>> by_need;
    for (LoadedTrace& loaded : std::exchange(traces, {})) {
        const TraceSummary summary = summarize(loaded.trace);
        const std::tuple need{summary.fatal_request.has_value(), summary.failed_allocs > 0,
                              summary.count(Op::Alloc) > 0, peak_of(loaded.trace, summary),
                              // GPUs that are preallocated all hold the same.
                              saturating_add(summary.peak_requested, loaded.trace.header.baseline)};
        by_need.emplace(need, std::move(loaded));
    }
    for (auto& [need, loaded] : by_need) {
        traces.push_back(std::move(loaded));
    }
}

std::vector<LoadedTrace> read_gpus(const TraceSource& given, const Listener& listener) {
    const TraceSource source = JobFiles::only_profile(given);
    ReadOptions options = source.options;
    options.every_device = true;
    std::vector<LoadedTrace> traces = load_recording({&source.path, 1}, options, listener.begin("reading")).traces;
    const auto is_cpu = [](const LoadedTrace& loaded) { return is_host(loaded.trace.header.device); };
    std::string pinned;
    if (!std::ranges::all_of(traces, is_cpu)) {
        for (const LoadedTrace& loaded : traces) {
            if (loaded.trace.header.device == kPinnedDevice) {
                pinned = format_size(peak_of(loaded.trace, summarize(loaded.trace)));
            }
        }
        std::erase_if(traces, is_cpu);
    }
    put_neediest_first(traces);
    if (!pinned.empty()) {
        traces.front().warnings.push_back(
            fmt::format("it also has pinned memory, as the device {} (peak {})", kPinnedDevice, pinned));
    }
    return traces;
}

} // namespace

LoadedTrace TraceSource::load(const Listener& listener) const {
    std::vector<LoadedTrace> traces = read_gpus(*this, listener);
    std::vector<std::string> others;
    for (const LoadedTrace& other : std::span(traces).subspan(1)) {
        others.push_back(fmt::format("{} (peak {})", printable(other.trace.header.device),
                                     format_size(peak_of(other.trace, summarize(other.trace)))));
    }
    LoadedTrace& loaded = traces.front();
    if (!others.empty()) {
        loaded.warnings.push_back(fmt::format("this is only {}; the recording also has {}",
                                              printable(loaded.trace.header.device), fmt::join(others, ", ")));
    }
    for (const std::string& warning : loaded.warnings) {
        listener.warn({name() + ": " + warning});
    }
    return std::move(loaded);
}

std::vector<LoadedTrace> TraceSource::load_every_gpu(const Listener& listener) const {
    std::vector<LoadedTrace> traces = read_gpus(*this, listener);
    for (const LoadedTrace& loaded : traces) {
        const std::string device = traces.size() > 1 ? " (" + printable(loaded.trace.header.device) + ")" : "";
        for (const std::string& warning : loaded.warnings) {
            listener.warn({fmt::format("{}{}: {}", name(), device, warning)});
        }
    }
    return traces;
}

PreparedTrace::PreparedTrace(LoadedTrace read)
    : loaded(std::move(read)), summary(summarize(loaded.trace)), recorded(find_recorded_memory(loaded.trace)) {
    const std::string& named = loaded.trace.header.allocator;
    const std::string_view allocator = named.empty() ? loaded.trace.header.default_allocator : named;
    if (spec_name(allocator) == "plugin") {
        unusable_allocator = {"the trace names a plugin, which is never loaded for a file", Hint::TrustPlugin};
    } else if (allocator.empty()) {
        own = compiled_layout(loaded.trace);
    } else {
        try {
            own.emplace(allocator);
        } catch (const InputError& error) {
            unusable_allocator = {std::string("the recorded allocator is not modelled: ") + error.what()};
        }
    }
}

PreparedTrace::PreparedTrace(LoadedTrace read, const Preparation& preparation, const Listener& listener)
    : PreparedTrace(std::move(read)) {
    if (lacks_history()) {
        warn({std::string(kHistoryHint)}, listener);
    }

    if (preparation.address_order) {
        order_start_state(loaded.trace, *preparation.address_order);
    }
    if (preparation.studies_program) {
        program = std::make_shared<Program>(study_program(loaded.trace, summary.peak_requested));
    }
    if (const std::optional<Nanos> lag = preparation.retire_lag) {
        if (loaded.trace.times.empty() && *lag > Nanos{}) {
            warn({"the trace has no times", Hint::AboutRetireLag}, listener);
        }
        loaded.trace = with_retire_lag(std::move(loaded.trace), *lag);
    }
}

void PreparedTrace::ready_predictions() {
    if (own && can_replay_exactly(trace(), *own)) {
        own = fit_to_recording(trace(), *own);
    }
    steps = count_steps(trace(), summary.peak_requested, own && own->advice() != nullptr);
}

std::string PreparedTrace::why_at_least() const {
    if (summary.fatal_request) {
        return "the recorded program ran out of memory, and the work that it never did is not in the recording";
    }
    if (const std::optional<Bytes> earlier = trace().header.facts.earlier_peak) {
        return fmt::format("the program had {} live before the recording began, more than ever in it",
                           format_size(*earlier));
    }
    if (steps.grows) {
        return "live memory grows from step to step, as with a leak, so more steps need more";
    }
    return steps.is_too_short ? "the recording has too few steps to reach a steady state, and a later one may need more"
                              : "";
}

std::string PreparedTrace::what_if_caveat() const {
    const TraceHeader& header = trace().header;
    std::vector<std::string> reasons;
    if (shows_only_failure()) {
        reasons.emplace_back("the log shows one moment, and not the order in which its blocks were made");
    } else if (header.start && !header.start->segments.empty() && header.baseline == 0_B) {
        reasons.emplace_back("the recording starts mid-run, so what was cached earlier is not in it");
    } else if (header.baseline > 0_B && own && !header.facts.program) {
        reasons.push_back(fmt::format(
            "the recording began after {} was allocated, and cannot show those blocks or the gaps between them",
            format_size(header.baseline)));
    }
    if (summary.failed_allocs > 0 && !summary.fatal_request && own) {
        reasons.emplace_back("the recorded program ran out of memory and went on, but with more it may do other work");
    }
    return fmt::format("{}", fmt::join(reasons, "; and "));
}

bool PreparedTrace::misses_full_device(Bytes capacity) const {
    return recorded.retries > 0 && !recorded.may_be_collections && capacity == kUnknownCapacity;
}

void PreparedTrace::warn(Notice notice, const Listener& listener) {
    if (std::ranges::count(notices, notice) == 0 && std::ranges::count(loaded.warnings, notice.fact) == 0) {
        listener.warn(notices.emplace_back(std::move(notice)));
    }
}

} // namespace allocsim
