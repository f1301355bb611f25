#include "sim/render/plan.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

using planning::Clash;

std::string clash_text(const Trace& trace, const Plan& plan, const Clash& clash) {
    const auto id = [&](std::uint32_t buffer) { return shown_id(trace, plan.first_blocks[buffer]); };
    std::string cause = fmt::format("buffers {} and {} are live together, and overlap at their fixed offsets",
                                    id(clash.other), id(clash.buffer));
    if (clash.kind != Clash::Kind::Overlap) {
        cause = fmt::format("the fixed offset of buffer {} {}", id(clash.buffer),
                            clash.kind == Clash::Kind::Misaligned ? "is not a multiple of its alignment"
                                                                  : "puts its end beyond 64 bits");
    }
    return fmt::format("Cannot fit: {}. Correct the file, or give --ignore-offsets.", cause);
}

std::string cannot_fit_text(const Trace& trace, const Plan& plan) {
    const planning::Solution& solution = plan.solution;
    if (solution.clash) {
        return clash_text(trace, plan, *solution.clash);
    }
    if (!plan.capacity || solution.bound == Bytes{kMaxUint64}) {
        return "Cannot fit: every layout needs offsets beyond 64 bits.";
    }
    if (solution.max_load > *plan.capacity) {
        return fmt::format("Cannot fit: the blocks that are live at once need {} more than the capacity.",
                           format_size(solution.max_load - *plan.capacity));
    }
    return fmt::format("Cannot fit: the max load would, but it is proved that no layout does{}.",
                       plan.fixed_buffers > 0 ? " around the fixed offsets" : "");
}

std::string figures_table(const Plan& plan, Paint paint) {
    const planning::Solution& solution = plan.solution;
    Table table("<>>", 2);
    const auto add = [&](std::string name, Bytes size) {
        if (size != Bytes{kMaxUint64} || solution.height) {
            table.add({std::move(name), format_size(size), count_of(raw(size), "byte")});
        }
    };
    add("max load", solution.max_load);
    if (solution.bound > solution.max_load) {
        add("lower bound", solution.bound);
    }
    if (solution.height) {
        add(plan.fits() ? "height" : "lowest found", *solution.height);
    }
    if (plan.compiled_height) {
        add("XLA's layout", *plan.compiled_height);
    }
    if (plan.capacity) {
        add("capacity", *plan.capacity);
    }
    return table.render(paint);
}

/// Nothing for a trace that is no compiled program.
std::string compiled_note(const Trace& trace, const Plan& plan) {
    if (!plan.compiled_height) {
        return trace.header.facts.program ? "XLA's own offsets overlap; allocsim replay shows where.\n" : "";
    }
    const Bytes height = *plan.compiled_height;
    const Bytes found = height - plan.solution.height.value_or(height);
    const Bytes possible = saturating_sub(height, plan.solution.bound);
    const auto amount = [&](Bytes size) {
        return fmt::format("{} ({:.2f}%)", format_size(size), 100 * ratio(size, height));
    };
    if (possible == 0_B) {
        return "XLA's own layout has no overlap, and is optimal.\n";
    }
    return paragraph(fmt::format("XLA's own layout has no overlap, and is {}{} above the best.",
                                 found == possible ? "" : "at most ", amount(possible)));
}

} // namespace

std::string plan_verdict(const Trace& trace, const Plan& plan) {
    const planning::Solution& solution = plan.solution;
    if (solution.answer == planning::Answer::CannotFit) {
        return cannot_fit_text(trace, plan);
    }
    if (solution.answer == planning::Answer::NotFound) {
        return "Not found: no layout that fits has turned up, but there may be one. Try a higher --effort, or a "
               "longer --time-limit.";
    }
    if (solution.is_optimal() && solution.bound > solution.max_load && plan.fixed_buffers > 0) {
        return "Optimal: no layout around the fixed offsets is lower. --ignore-offsets plans them anew.";
    }
    if (solution.is_optimal()) {
        return solution.bound == solution.max_load ? "Optimal: the height is the max load."
                                                   : "Optimal: it is proved that no layout is lower.";
    }
    if (plan.capacity) {
        return "It fits. Without --capacity, the search goes on for the lowest layout.";
    }
    const Bytes height = solution.height.value_or(0_B);
    return fmt::format("Not proved optimal: a higher --effort may save up to {} ({}).",
                       format_size(height - solution.bound), percent(ratio(height - solution.bound, height)));
}

std::string plan_text(std::string_view name, const PreparedTrace& prepared, const Plan& plan, Paint paint) {
    const Trace& trace = prepared.trace();
    std::string text = fmt::format("{}: {}", name, count_of(plan.first_blocks.size(), "buffer"));
    text += plan.fixed_buffers > 0 ? fmt::format(", {} at a fixed offset\n", format_count(plan.fixed_buffers)) : "\n";
    text += baseline_note(trace.header) + upper_note(trace.header.inclusive_upper);
    const Bytes busy = saturating_sub(plan.solution.max_load, prepared.summary.peak_requested);
    const std::string note =
        busy == 0_B || trace.frontiers.empty()
            ? ""
            : paragraph(fmt::format("Blocks that are freed but still busy add {} to the max load. An allocator that "
                                    "stalls, or reuses a block on its own queue, can need less.",
                                    format_size(busy)));
    return fmt::format("{}\n{}\n{}{}", text, figures_table(plan, paint),
                       paint(plan.fits() ? Tone::Good : Tone::Bad, paragraph(plan_verdict(trace, plan))),
                       note + compiled_note(trace, plan));
}

} // namespace allocsim
