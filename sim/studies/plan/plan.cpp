#include "sim/studies/plan/plan.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/studies/plan/plan_strategy.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/model/lifetimes.hpp"

#include <map>

namespace allocsim {
namespace {

struct TraceBuffers {
    std::vector<planning::Buffer> buffers;
    std::vector<BlockId> first_blocks;
    /// By block.
    std::vector<std::size_t> owners;
};

bool comes_from_intervals(const Trace& trace) {
    return std::ranges::any_of(trace.header.metadata,
                               [](const auto& item) { return item.first == kIntervalOriginKey; });
}

/// Interval CSV has unique ids, so one that comes again is a buffer that returns from a gap.
bool is_return_of(const planning::Buffer& buffer, const planning::Buffer& earlier) {
    return earlier.stays.back().end <= buffer.stays.front().first && earlier.size == buffer.size &&
           earlier.align == buffer.align && earlier.fixed == buffer.fixed;
}

TraceBuffers buffers_of(const Trace& trace, GivenOffsets given) {
    const bool is_from_intervals = comes_from_intervals(trace);
    const Bytes least_alignment = trace.header.facts.program ? trace.header.facts.program->alignment : 1_B;
    TraceBuffers result;
    std::map<std::pair<BlockName::Kind, std::uint64_t>, std::size_t> latest;
    for (const Lifetime life : lifetimes_of(trace)) {
        const BlockId block{static_cast<std::uint32_t>(result.owners.size())};
        const Event& alloc = trace.events[life.lower];
        const planning::Span stay{static_cast<std::uint32_t>(life.lower), static_cast<std::uint32_t>(life.upper)};
        planning::Buffer buffer{{stay}, alloc.size(), std::max(trace.detail(alloc).align, least_alignment)};
        if (is_from_intervals) {
            if (given == GivenOffsets::Fixed && alloc.has_address()) {
                buffer.fixed = Offset{raw(trace.addresses[raw(block)])};
            }
            const BlockName name = trace.name(block);
            const auto [entry, is_new] = latest.try_emplace({name.kind, name.value});
            if (!is_new && is_return_of(buffer, result.buffers[entry->second])) {
                result.buffers[entry->second].stays.push_back(stay);
                result.owners.push_back(entry->second);
                continue;
            }
            entry->second = result.buffers.size();
        }
        result.owners.push_back(result.buffers.size());
        result.buffers.push_back(std::move(buffer));
        result.first_blocks.push_back(block);
    }
    return result;
}

/// The compiler's offsets do not bind, but they are the plan if the search finds no lower one.
Plan plan_program(const Trace& trace, const planning::SolverOptions& options) {
    const Plan compiled = make_plan(trace, GivenOffsets::Fixed, {.effort = options.effort});
    Plan plan = make_plan(trace, GivenOffsets::Ignored, options);
    plan.compiled_height = compiled.solution.height;
    if (const std::optional<Bytes> height = plan.compiled_height;
        height && *height < plan.solution.height.value_or(Bytes{kMaxUint64})) {
        plan.solution.height = height;
        plan.solution.offsets = compiled.solution.offsets;
        plan.offsets = compiled.offsets;
        plan.solution.answer =
            *height <= options.capacity.value_or(*height) ? planning::Answer::Fits : plan.solution.answer;
    }
    return plan;
}

} // namespace

Plan make_plan(const Trace& trace, GivenOffsets given, const planning::SolverOptions& options) {
    TraceBuffers made = buffers_of(trace, given);
    Plan plan{planning::solve(made.buffers, options), options.capacity, std::move(made.first_blocks)};
    for (const planning::Buffer& buffer : made.buffers) {
        plan.fixed_buffers += buffer.fixed ? 1U : 0U;
    }
    if (const std::optional<Bytes> height = plan.solution.height) {
        for (const std::size_t buffer : made.owners) {
            plan.offsets.push_back(plan.solution.offsets[buffer]);
        }
        verify_plan(trace, plan.offsets, *height);
    }
    return plan;
}

PlanResult study(const PlanRequest& request, const Listener& listener) {
    PreparedTrace prepared(request.source, {.address_order = std::nullopt, .retire_lag = request.retire_lag}, listener);
    planning::SolverOptions options = request.solver;
    const std::uint64_t usual = options.capacity ? kEffortToFit : kEffortToMinimise;
    options.effort =
        saturate(Uint128{request.effort.value_or(options.time_limit ? kMaxUint64 : usual)} * kStepsInEffort);
    if (options.capacity) {
        options.capacity =
            with_hint(Hint::AboutCapacity, [&] { return usable_capacity(prepared.trace().header, options.capacity); });
    }
    options.progress = listener.begin("planning");
    Plan plan = prepared.trace().header.facts.program ? plan_program(prepared.trace(), options)
                                                      : make_plan(prepared.trace(), request.given, options);
    return {std::move(prepared), std::move(plan)};
}

} // namespace allocsim
