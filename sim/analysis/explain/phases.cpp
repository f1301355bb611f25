#include "sim/analysis/explain/phases.hpp"

#include "traces/model/fatal_failure.hpp"

#include <set>

namespace allocsim {
namespace {

constexpr std::string_view kUpdateMark = "Optimizer.step";
constexpr std::string_view kClearingMark = "Optimizer.zero_grad";

/// Phases of one kind, of which the last may still be going on.
class PhaseList {
public:
    PhaseList(std::vector<Phase>& phases, std::size_t end) : phases_(phases), end_(end) {}

    [[nodiscard]] bool is_open() const { return !phases_.empty() && phases_.back().end == end_; }

    void extend(std::size_t event) {
        if (!is_open()) {
            phases_.push_back({.start = event, .end = end_});
        }
        phases_.back().last_alloc = event;
    }

    void close(std::size_t event, bool is_sure) {
        if (is_open()) {
            phases_.back().end = event;
            phases_.back().has_sure_end = is_sure;
        }
    }

private:
    std::vector<Phase>& phases_;
    std::size_t end_;
};

class PhaseFinder {
public:
    PhaseFinder(const Trace& trace, Origins& origins)
        : trace_(trace), origins_(origins), passes_(phases_.passes, trace.events.size()),
          updates_(phases_.updates, trace.events.size()), clearings_(phases_.clearings, trace.events.size()),
          in_slot_(trace.slot_count) {
        phases_.start_blocks = trace.start_blocks;
        phases_.end = trace.events.size();
        phases_.death = find_fatal_failure(trace);
        phases_.blocks.reserve(trace.name_values.size());
    }

    Phases find() && {
        for (std::size_t index = 0; index < trace_.events.size(); ++index) {
            const Event& event = trace_.events[index];
            if (event.op == Op::Alloc) {
                on_alloc(index, event);
            } else if (event.op == Op::Free) {
                on_free(index, phases_.blocks[in_slot_[raw(event.slot())]]);
            } else if (event.op == Op::Mark) {
                on_mark(index, trace_.text(event.name()));
            }
        }
        for (std::vector<Phase>* list : {&phases_.passes, &phases_.updates}) {
            for (Phase& phase : *list) {
                phase.is_interrupted = phase.end == phases_.end || phase.last_alloc == phases_.death;
            }
        }
        return std::move(phases_);
    }

private:
    void on_alloc(std::size_t index, const Event& event) {
        const StackWork& shown = origins_.stacks().work_of(trace_.detail(event).stack);
        Work work = shown.work == Work::Functional ? Work::Forward : shown.work;
        if (index >= trace_.start_blocks) {
            work = follow(index, shown, origins_.is_bare_backward(index) ? Work::Backward : work);
        }
        in_slot_[raw(event.slot())] = static_cast<std::uint32_t>(phases_.blocks.size());
        phases_.blocks.push_back({event.size(), static_cast<std::uint32_t>(index),
                                  static_cast<std::uint32_t>(phases_.end), work,
                                  trace_.detail(event).stack == TextId::None});
    }

    /// Returns the alloc's work, given what is going on around it.
    Work follow(std::size_t index, const StackWork& shown, Work work) {
        // Hooks run on the backward pass's own threads, whose stacks start elsewhere than the program's.
        const bool is_hook = passes_.is_open() && work != Work::Forward && !is_of_optimizer(work) &&
                             shown.root != nullptr && !own_roots_.contains(shown.root->routine);
        if (is_of_backward(work) || shown.is_in_backward || is_hook) {
            updates_.close(index, false);
            passes_.extend(index);
            return is_decisive(work) ? work : Work::Backward;
        }
        if (shown.root != nullptr && std::exchange(last_root_, shown.root) != shown.root) {
            own_roots_.insert(shown.root->routine);
        }
        work = is_in_update_mark_ && !is_decisive(work) ? Work::Optimizer : work;
        passes_.close(index, is_of_optimizer(work));
        if (is_of_optimizer(work)) {
            updates_.extend(index);
        } else if (work == Work::Forward) {
            updates_.close(index, false);
            is_in_update_mark_ = false;
        }
        return work;
    }

    void on_free(std::size_t index, PhasedBlock& block) {
        block.free = static_cast<std::uint32_t>(index);
        if (block.work == Work::Seed && passes_.is_open() && block.alloc >= phases_.passes.back().start) {
            passes_.close(index, true);
        }
    }

    void on_mark(std::size_t index, std::string_view name) {
        const bool is_end = name.starts_with(kEndMarkPrefix);
        name.remove_prefix(is_end ? kEndMarkPrefix.size() : 0);
        const bool is_update = name.starts_with(kUpdateMark);
        if (!is_update && !name.starts_with(kClearingMark)) {
            return;
        }
        passes_.close(index, true);
        is_in_update_mark_ = is_update && !is_end;
        PhaseList& list = is_update ? updates_ : clearings_;
        // One that was under way is the making of the optimizer, if this begins a step.
        list.close(index, is_end);
        if (!is_end) {
            list.extend(index);
        }
    }

    const Trace& trace_;
    Origins& origins_;
    Phases phases_;
    PhaseList passes_;
    PhaseList updates_;
    PhaseList clearings_;
    std::vector<std::uint32_t> in_slot_;
    /// The outermost routines of the stacks that came outside any backward pass.
    std::set<std::string_view> own_roots_;
    const NamedFrame* last_root_ = nullptr;
    bool is_in_update_mark_ = false;
};

} // namespace

const Phase* phase_around(std::span<const Phase> phases, std::size_t event) {
    const auto later = std::ranges::upper_bound(phases, event, {}, &Phase::start);
    return later != phases.begin() && event < (later - 1)->end ? &*(later - 1) : nullptr;
}

Phases find_phases(const Trace& trace, Origins& origins) { return PhaseFinder(trace, origins).find(); }

} // namespace allocsim
