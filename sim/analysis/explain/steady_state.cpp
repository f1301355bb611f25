#include "sim/analysis/explain/steady_state.hpp"

#include "sim/analysis/explain/growth.hpp"
#include "sim/analysis/explain/steps.hpp"

namespace allocsim {
namespace {

constexpr std::string_view kOptimizerStep = "Optimizer.step";
constexpr std::string_view kOptimizerMarks = "Optimizer.";

struct Training {
    std::size_t optimizer_steps = 0;
    bool has_optimizer = false;
    /// The optimizer had made its state before the recording began.
    bool starts_with_state = false;
};

/// By the optimizer's marks, or else by its allocs. One with no alloc since the last is from before the history.
Training find_training(const Trace& trace, Origins& origins) {
    Training training;
    const auto is_its = [&](const Event& alloc) {
        return is_of_optimizer(origins.stacks().work_of(trace.detail(alloc).stack).work);
    };
    // By a mark's name, its steps and the allocs before the last of them. `TextId::None` stands for the stacks.
    std::map<TextId, std::pair<std::size_t, std::size_t>> seen;
    std::size_t other_allocs = 0;
    const auto note_step = [&](TextId name) {
        auto& [steps, allocs_before] = seen[name];
        steps += std::exchange(allocs_before, other_allocs) != other_allocs ? 1U : 0U;
    };
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Mark && trace.text(event.name()).starts_with(kOptimizerMarks)) {
            training.has_optimizer = true;
            if (trace.text(event.name()).starts_with(kOptimizerStep)) {
                note_step(event.name());
            }
        } else if (event.op == Op::Alloc && index < trace.start_blocks) {
            training.starts_with_state = training.starts_with_state || is_its(event);
        } else if (event.op == Op::Alloc && is_its(event)) {
            training.has_optimizer = true;
            note_step(TextId::None);
        } else {
            other_allocs += event.op == Op::Alloc ? 1U : 0U;
        }
    }
    for (const auto& [name, counts] : seen) {
        if (name != TextId::None || seen.size() == 1) {
            training.optimizer_steps = std::max(training.optimizer_steps, counts.first);
        }
    }
    return training;
}

/// A history that begins mid-run, and is served from the cache throughout.
bool never_grows(const Trace& trace) {
    const auto is_growth = [&](const Event& event) {
        return event.op == Op::Driver && !trace.recorded_call(event).gives_back();
    };
    return trace.start_blocks > 0 && std::ranges::none_of(trace.events, is_growth);
}

/// Whether much of what was allocated once the work had begun, with the first free, is still live at the end.
bool leaves_more_live(const Trace& trace) {
    constexpr std::uint64_t kNotableShare = 20;
    std::vector<std::pair<Bytes, bool>> in_slot(trace.slot_count);
    bool has_begun = false;
    Uint128 live = 0;
    Uint128 peak = 0;
    Uint128 lasting = 0;
    for (const Event& event : trace.events) {
        if (event.op == Op::Alloc && !event.failed()) {
            in_slot[raw(event.slot())] = {event.size(), has_begun};
            peak = std::max(peak, live += raw(event.size()));
            lasting += has_begun ? raw(event.size()) : 0;
        } else if (event.op == Op::Free) {
            const auto [size, is_late] = in_slot[raw(event.slot())];
            has_begun = true;
            live -= raw(size);
            lasting -= is_late ? raw(size) : 0;
        }
    }
    // Without a free, the work has not begun at all.
    return !has_begun || lasting * kNotableShare > peak;
}

StepCount steps_shown(const Trace& trace, Origins& origins, bool is_of_framework) {
    const Training training = find_training(trace, origins);
    const std::size_t marked = count_step_marks(trace, origins);
    const std::size_t steps = training.optimizer_steps > 0 ? training.optimizer_steps : marked;
    if (steps > 1 || training.starts_with_state || never_grows(trace)) {
        // Steps that only gather gradients come before the optimizer's first.
        const bool awaits_optimizer = training.has_optimizer && training.optimizer_steps == 0 && steps < Steps::kFewest;
        return {steps, awaits_optimizer && !training.starts_with_state && !never_grows(trace)};
    }
    if (steps == 1 || training.has_optimizer) {
        return {steps, true};
    }
    const std::size_t recurring = is_of_framework ? find_steps(trace, origins).starts.size() : 0;
    return {recurring, is_of_framework && recurring == 0 && leaves_more_live(trace)};
}

} // namespace

StepCount count_steps(const Trace& trace, Bytes peak, bool is_of_framework) {
    if (trace.texts.size() <= 1 && !is_of_framework) {
        return {};
    }
    Origins origins(trace);
    StepCount count = steps_shown(trace, origins, is_of_framework);
    count.grows = find_growth(trace, origins).threatens(peak);
    return count;
}

} // namespace allocsim
