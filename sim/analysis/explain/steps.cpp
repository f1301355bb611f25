#include "sim/analysis/explain/steps.hpp"

#include "sim/analysis/explain/frame_roles.hpp"
#include "traces/base/text.hpp"

namespace allocsim {
namespace {

/// How surely marks of that family are steps; 0 if their name does not suggest it.
std::size_t step_likeness(std::string_view family) {
    constexpr auto kWords = std::to_array<std::string_view>(
        {"epoch", "batch", "dataloader", "decode", "token", "iter", "step", "profilerstep"});
    const std::string name = to_lower(family);
    std::size_t likeness = has_any(name, {"decoder", "tokenizer", "batchnorm", "batch_norm"}) ? 0 : kWords.size();
    while (likeness > 0 && name.find(kWords.at(likeness - 1)) == std::string::npos) {
        --likeness;
    }
    return likeness;
}

/// Marks with no alloc between them count as one, as do those from before a history that was cut short.
std::map<std::string, std::vector<std::size_t>> marks_by_family(const Trace& trace, const Origins& origins) {
    std::map<std::string, std::vector<std::size_t>> families;
    std::size_t after_last_alloc = 0;
    std::size_t index = trace.start_blocks;
    for (const std::size_t mark : origins.marks()) {
        for (; index < mark; ++index) {
            after_last_alloc = trace.events[index].op == Op::Alloc ? index + 1 : after_last_alloc;
        }
        if (const std::string& name = trace.text(trace.events[mark].name());
            !name.starts_with(kEndMarkPrefix) && !has_any(name, {"layer", "Layer"})) {
            std::vector<std::size_t>& starts = families[mark_family(name)];
            if (!starts.empty() && starts.back() >= after_last_alloc) {
                starts.pop_back();
            }
            starts.push_back(mark);
        }
    }
    return families;
}

/// How the allocs that share a stack and a tag are spread over the trace.
struct Recurrence {
    std::size_t count = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    std::size_t least_gap = kMaxEvents;
    std::size_t largest_gap = 0;

    void add(std::size_t event) {
        if (count++ == 0) {
            first = event;
        } else {
            least_gap = std::min(least_gap, event - last);
            largest_gap = std::max(largest_gap, event - last);
        }
        last = event;
    }

    [[nodiscard]] bool is_steady_over(std::size_t events) const {
        return count >= Steps::kFewest && 2 * (last - first) >= events && 2 * least_gap >= largest_gap;
    }
};

/// Whether all that recurs does so under one line of one call of the model: its loop over the layers.
bool are_layers(const Trace& trace, Origins& origins, std::span<const Recurrence> recurring) {
    const std::string line = origins.outermost_forward(trace.events[recurring[0].first]);
    return !line.empty() && std::ranges::all_of(recurring, [&](const Recurrence& recurrence) {
        return origins.outermost_forward(trace.events[recurrence.first]) == line;
    });
}

/// These go through the weights one by one, which is no loop over steps.
bool sets_up(Work work) {
    return work == Work::Loading || work == Work::Construction || work == Work::Bucketing || work == Work::Optimizer;
}

/// What recurs steadily and most rarely comes once a step, not once a layer. Only what first occurs at `from` or later
/// counts.
Steps steps_by_recurrence(const Trace& trace, Origins& origins, std::size_t from) {
    std::vector<Recurrence> by_detail(trace.details.size());
    for (std::size_t index = trace.start_blocks; by_detail.size() > 1 && index < trace.events.size(); ++index) {
        if (const Event& event = trace.events[index]; event.op == Op::Alloc && origins.is_labelled(event)) {
            by_detail[event.detail].add(index);
        }
    }
    std::erase_if(by_detail, [&](const Recurrence& recurrence) {
        return recurrence.first < from || !recurrence.is_steady_over(trace.events.size() - from) ||
               sets_up(origins.stacks().work_of(trace.detail(trace.events[recurrence.first]).stack).work);
    });
    if (by_detail.empty() || are_layers(trace, origins, by_detail)) {
        return {};
    }
    const Recurrence rarest = std::ranges::min(
        by_detail, {}, [](const Recurrence& recurrence) { return std::pair{recurrence.count, recurrence.first}; });
    Steps steps{.starts = {}, .name = origins.of(rarest.first).site, .is_by_marks = false};
    for (std::size_t index = rarest.first; index <= rarest.last; ++index) {
        if (trace.events[index].op == Op::Alloc && trace.events[index].detail == trace.events[rarest.first].detail) {
            steps.starts.push_back(index);
        }
    }
    return steps;
}

} // namespace

std::size_t count_step_marks(const Trace& trace, const Origins& origins) {
    std::pair<std::size_t, std::size_t> best{step_likeness("batch"), 0};
    for (const auto& [family, starts] : marks_by_family(trace, origins)) {
        best = std::max(best, {step_likeness(family), starts.size()});
    }
    return best.second;
}

Steps find_steps(const Trace& trace, Origins& origins) {
    Steps best;
    const auto merit = [](const std::string& family, std::size_t count) {
        return std::pair{step_likeness(family), count};
    };
    bool has_too_few_steps = false;
    for (auto& [family, starts] : marks_by_family(trace, origins)) {
        if (starts.size() < Steps::kFewest) {
            has_too_few_steps = has_too_few_steps || step_likeness(family) >= step_likeness("iter");
        } else if (merit(family, starts.size()) > merit(best.name, best.starts.size())) {
            best = {std::move(starts), family};
        }
    }
    if (step_likeness(best.name) > 0) {
        return best;
    }
    // Whatever else repeats then does so within a step, as layers do, and memory that rises with it is no leak.
    if (has_too_few_steps) {
        return {};
    }
    const bool marks_are_annotations = trace.header.start.has_value();
    return best.starts.empty() || marks_are_annotations ? steps_by_recurrence(trace, origins, trace.start_blocks)
                                                        : best;
}

Steps find_later_steps(const Trace& trace, Origins& origins, const Steps& earlier) {
    return steps_by_recurrence(trace, origins, earlier.starts.back() + 1);
}

} // namespace allocsim
