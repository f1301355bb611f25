#include "strategies/models/tlsf/guards.hpp"

namespace allocsim::tlsf {
namespace {

/// Keeps each queue at its highest value.
void raise_to(std::vector<FrontierEntry>& frontier, Frontier entries) {
    for (const FrontierEntry entry : entries) {
        const auto at = std::ranges::lower_bound(frontier, entry.queue, {}, &FrontierEntry::queue);
        if (at != frontier.end() && at->queue == entry.queue) {
            at->value = std::max(at->value, entry.value);
        } else {
            frontier.insert(at, entry);
        }
    }
}

} // namespace

Guards::Guards(const Timelines& timelines, std::size_t frontier_capacity, bool taint_clears)
    : timelines_(timelines), frontier_capacity_(frontier_capacity), taint_clears_(taint_clears) {
    states_.acquire(); // Guard::None.
}

Guard Guards::make(Frontier after) {
    const std::uint32_t index = states_.acquire();
    State& state = states_[index];
    state.frontier.clear();
    raise_to(state.frontier, after);
    state.is_tainted = after.size() > frontier_capacity_;
    return Guard{index};
}

Guard Guards::copy(Guard guard) {
    if (guard == Guard::None) {
        return guard;
    }
    const std::uint32_t index = states_.acquire();
    states_[index] = states_[raw(guard)];
    return Guard{index};
}

void Guards::drop(Guard guard) {
    if (guard != Guard::None) {
        states_.remove(raw(guard));
    }
}

Guard Guards::join(std::initializer_list<Guard> parts) {
    Guard joined = Guard::None;
    for (const Guard part : parts) {
        if (part == Guard::None) {
            continue;
        }
        State& state = states_[raw(part)];
        settle_taint(state);
        if (joined == Guard::None) {
            joined = part;
            continue;
        }
        State& total = states_[raw(joined)];
        if (total.frontier.size() < state.frontier.size()) {
            total.frontier.swap(state.frontier);
        }
        raise_to(total.frontier, state.frontier);
        total.is_tainted = total.is_tainted || state.is_tainted || total.frontier.size() > frontier_capacity_;
        drop(part);
    }
    return joined;
}

bool Guards::admits(Guard guard, QueueId queue) {
    State& state = states_[raw(guard)];
    settle_taint(state);
    return !state.is_tainted && timelines_.is_safe(state.frontier, queue);
}

Guards::Bar Guards::bar_of(Guard guard) {
    State& state = states_[raw(guard)];
    settle_taint(state);
    const Frontier entries = state.frontier;
    return {state.is_tainted && !entries.empty() ? entries.last(1) : entries, state.is_tainted};
}

void Guards::settle_taint(State& state) const {
    if (!state.is_tainted) {
        return;
    }
    if (taint_clears_) {
        // One busy entry is proof enough, and a tainted frontier may name every queue.
        while (!state.frontier.empty() && timelines_.is_signalled(state.frontier.back())) {
            state.frontier.pop_back();
        }
        state.is_tainted = !state.frontier.empty();
    } else {
        state.frontier.clear();
    }
}

} // namespace allocsim::tlsf
