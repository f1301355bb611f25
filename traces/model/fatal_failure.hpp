#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// The position of the recorded failure that the program did not get past. It survived all others, so their requests
/// are no need.
std::optional<std::size_t> find_fatal_failure(const Trace& trace);

/// Tells which of a trace's requests the program could do without. It searches the trace only if it has to.
class SurvivedFailures {
public:
    explicit SurvivedFailures(const Trace& trace) : trace_(trace) {}

    [[nodiscard]] bool contains(std::size_t event) {
        if (!trace_.events[event].failed()) {
            return false;
        }
        if (!std::exchange(has_searched_, true)) {
            fatal_ = find_fatal_failure(trace_).value_or(kMaxEvents);
        }
        return event != fatal_;
    }

private:
    const Trace& trace_;
    bool has_searched_ = false;
    std::size_t fatal_ = 0;
};

} // namespace allocsim
