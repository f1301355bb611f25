#include "traces/model/recorded_retries.hpp"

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

RecordedRetries find_recorded_retries(const Trace& trace) {
    if (!trace.header.start) {
        return {};
    }
    RecordedRetries retries{.peak_reserved = trace.header.start->reserved(),
                            .may_be_collections = trace.header.allocator.find(kCollectionKey) != std::string::npos};
    bool has_released = false;
    follow_reserved(
        trace,
        [&](bool gives_back, Bytes /*before*/, Bytes after) {
            retries.peak_reserved = std::max(retries.peak_reserved, after);
            has_released = has_released || gives_back;
        },
        [&](const Event& owner) {
            retries.count += std::exchange(has_released, false) && owner.op == Op::Alloc ? 1U : 0U;
        });
    return retries;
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
