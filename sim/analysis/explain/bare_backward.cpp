#include "sim/analysis/explain/bare_backward.hpp"

#include <algorithm>

namespace allocsim {

std::optional<std::size_t> find_bare_backward(const Trace& trace, Stacks& stacks) {
    if (std::ranges::all_of(trace.details, [](const AllocDetail& detail) { return detail.stack == TextId::None; })) {
        return std::nullopt;
    }
    std::vector<bool> is_of_forward(trace.slot_count);
    // A history that starts mid-run may do so inside a backward pass.
    const bool starts_mid_run = trace.start_blocks > 0;
    // The first of the allocs without a stack that have come in a row; 0 if the last one had a stack.
    std::size_t run_start = 0;
    bool follows_call = false;
    bool has_freed_forward = false;
    for (std::size_t index = trace.start_blocks; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Free) {
            has_freed_forward = has_freed_forward || (run_start > 0 && is_of_forward[raw(event.slot())]);
        }
        if (event.op != Op::Alloc) {
            continue;
        }
        const TextId stack = trace.detail(event).stack;
        const StackWork& work = stacks.work_of(stack);
        is_of_forward[raw(event.slot())] = work.work == Work::Forward || work.work == Work::Functional;
        if (work.shows_engine) {
            return std::nullopt;
        }
        if (stack != TextId::None) {
            run_start = 0;
            follows_call = work.work == Work::Seed;
            has_freed_forward = false;
        } else if (follows_call || has_freed_forward) {
            run_start = run_start > 0 ? run_start : index;
            return starts_mid_run ? trace.start_blocks : run_start;
        } else if (run_start == 0) {
            run_start = index;
        }
    }
    return std::nullopt;
}

} // namespace allocsim
