#include "traces/recorded_retries.hpp"

namespace allocsim {

RecordedRetries find_recorded_retries(const Trace& trace) {
    if (!trace.header.start) {
        return {};
    }
    Bytes reserved = trace.header.start->reserved();
    RecordedRetries retries{.peak_reserved = reserved};
    bool has_released = false;
    for (const Event& event : trace.events) {
        if (event.op == Op::Driver) {
            const bool gives_back = trace.recorded_call(event).gives_back();
            reserved = gives_back ? saturating_sub(reserved, event.size()) : saturating_add(reserved, event.size());
            retries.peak_reserved = std::max(retries.peak_reserved, reserved);
            has_released = has_released || gives_back;
        } else if (event.owns_driver_calls()) {
            retries.count += std::exchange(has_released, false) && event.op == Op::Alloc ? 1U : 0U;
        }
    }
    return retries;
}

} // namespace allocsim
