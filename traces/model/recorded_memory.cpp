#include "traces/model/recorded_memory.hpp"

#include <algorithm>
#include <set>

namespace allocsim {
namespace {

/// Calls `on_call(gives_back, reserved before, reserved after)` and `on_owner(event)`, in the order of the recording.
template <class OnCall, class OnOwner>
void follow_reserved(const Trace& trace, OnCall on_call, OnOwner on_owner) {
    Bytes reserved = trace.header.start ? trace.header.start->reserved() : 0_B;
    for (const Event& event : trace.events) {
        if (event.op == Op::Driver) {
            const bool gives_back = trace.recorded_call(event).gives_back();
            const Bytes after =
                gives_back ? saturating_sub(reserved, event.size()) : saturating_add(reserved, event.size());
            on_call(gives_back, std::exchange(reserved, after), after);
        } else if (event.owns_driver_calls()) {
            on_owner(event);
        }
    }
}

} // namespace

RecordedMemory find_recorded_memory(const Trace& trace) {
    if (!trace.header.start) {
        return {trace.header.facts.peak_reserved, trace.header.facts.reserved_at_failure};
    }
    RecordedMemory memory{.may_be_collections = trace.header.allocator.find(kCollectionKey) != std::string::npos};
    Bytes reserved = trace.header.start->reserved();
    Bytes peak = reserved;
    Bytes released;
    follow_reserved(
        trace,
        [&](bool /*gives_back*/, Bytes before, Bytes after) {
            reserved = after;
            peak = std::max(peak, after);
            released = saturating_add(released, saturating_sub(before, after));
        },
        [&](const Event& owner) {
            const Bytes given_back = std::exchange(released, 0_B);
            if (owner.op != Op::Alloc) {
                return;
            }
            if (owner.failed()) {
                memory.reserved_at_failure = saturating_add(reserved, trace.header.baseline);
            }
            if (given_back > 0_B && memory.retries++ < RecordedMemory::kMostRetriesListed) {
                const auto index = static_cast<std::size_t>(&owner - trace.events.data());
                memory.first_retries.push_back({trace.number_in_file(index), owner.size(), given_back});
            }
        });
    // The regions of a fitted start are a guess, which must not pass for what the program held.
    if (!trace.header.facts.is_start_fitted) {
        memory.peak_reserved = saturating_add(peak, trace.header.baseline);
    }
    return memory;
}

std::vector<Bytes> possible_collection_starts(const Trace& trace) {
    std::set<Bytes> before_growth{0_B};
    Bytes before_releases;
    Bytes least_before_retry{kMaxUint64};
    follow_reserved(
        trace,
        [&](bool gives_back, Bytes before, Bytes /*after*/) {
            if (gives_back) {
                before_releases = std::max(before_releases, before);
            } else {
                before_growth.insert(before);
            }
        },
        [&](const Event& owner) {
            if (const Bytes held = std::exchange(before_releases, 0_B); held > 0_B && owner.op == Op::Alloc) {
                least_before_retry = std::min(least_before_retry, held);
            }
        });
    if (least_before_retry == Bytes{kMaxUint64}) {
        return {};
    }
    return {std::make_reverse_iterator(before_growth.lower_bound(least_before_retry)), before_growth.rend()};
}

} // namespace allocsim
