#pragma once

#include "sim/analysis/explain/program.hpp"
#include "sim/analysis/explain/steady_state.hpp"
#include "sim/studies/shared/notice.hpp"
#include "strategies/models/registry.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/model/recorded_memory.hpp"
#include "traces/model/summary.hpp"
#include <memory>

namespace allocsim {

/// Where a trace comes from.
struct TraceSource {
    std::string path;
    ReadOptions options{};

    /// For messages and reports.
    [[nodiscard]] std::string name() const { return input_name(path); }
    /// As it was recorded: the GPU that failed, else the fullest, with a warning that names the others. Throws
    /// InputError.
    [[nodiscard]] LoadedTrace load(const Listener& listener) const;
    /// Every GPU that the options allow, that one first. The CPU counts only where there is none.
    [[nodiscard]] std::vector<LoadedTrace> load_every_gpu(const Listener& listener) const;
};

/// What to make of a trace before it runs.
struct Preparation {
    /// The order in which a cold run asks for the start state's blocks. Without one they stay as recorded.
    std::optional<AddressOrder> address_order = AddressOrder::Falling;
    std::optional<Nanos> retire_lag{};
    /// That takes time, so it is only for an output that shows it.
    bool studies_program = false;
};

/// A trace, with what every report says of it whatever the strategy.
struct PreparedTrace {
    /// Leaves the trace as it is.
    explicit PreparedTrace(LoadedTrace read);
    /// Readies a trace to run. Every study that runs one gets it here.
    PreparedTrace(LoadedTrace read, const Preparation& preparation, const Listener& listener);
    /// Throws InputError.
    PreparedTrace(const TraceSource& source, const Preparation& preparation, const Listener& listener)
        : PreparedTrace(source.load(listener), preparation, listener) {}

    /// Finds what predictions must respect: the variant of `own` that follows the recording, and its steps.
    void ready_predictions();

    [[nodiscard]] const Trace& trace() const { return loaded.trace; }

    /// A snapshot that was taken without recording what led to it.
    [[nodiscard]] bool lacks_history() const { return loaded.trace.header.start && summary.count(Op::Alloc) == 0; }

    /// An allocator's dump: its heap, and the request that failed there.
    [[nodiscard]] bool shows_only_failure() const {
        return trace().header.start && summary.fatal_request && summary.events == 1 && own &&
               own->limit_advice() != nullptr;
    }

    /// Why the recording shows only a lower bound of what its program needs; empty if it shows all.
    [[nodiscard]] std::string why_at_least() const;

    /// Any other reason why a prediction may show too little memory; empty if there is none.
    [[nodiscard]] std::string what_if_caveat() const;
    [[nodiscard]] bool may_be_too_low() const { return !why_at_least().empty() || !what_if_caveat().empty(); }
    /// The recorded GPU ran full and a what-if at that capacity never does, so it may show too much memory.
    [[nodiscard]] bool misses_full_device(Bytes capacity) const;

    /// Tells the listener, and keeps it for the reports, unless it has been given before.
    void warn(Notice notice, const Listener& listener);

    LoadedTrace loaded;
    /// Of the trace as it was read, before any retire lag.
    TraceSummary summary;
    RecordedMemory recorded;
    /// The allocator that the user has, if the trace or its format tells, and it is modelled.
    std::optional<StrategyChoice> own{};
    /// Why the allocator that the trace names is not used.
    std::optional<Notice> unusable_allocator{};
    StepCount steps{};
    /// Empty unless the preparation asked for it.
    std::shared_ptr<const Program> program = std::make_shared<Program>();
    /// The studies' warnings. The reader's are in `loaded`.
    std::vector<Notice> notices{};
};

inline constexpr std::string_view kHistoryHint =
    "the snapshot has no history of allocations, so it shows one moment; to record one, call "
    "torch.cuda.memory._record_memory_history() early in the program, before _dump_snapshot";

} // namespace allocsim
