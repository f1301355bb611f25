#pragma once

#include "traces/trace.hpp"

namespace allocsim {

/// The requests for which the recorded allocator had to give memory back first. They show that the device was full.
struct RecordedRetries {
    std::size_t count = 0;
    /// The most that was ever held, so the least that the device can have had.
    Bytes peak_reserved;
};

RecordedRetries find_recorded_retries(const Trace& trace);

} // namespace allocsim
