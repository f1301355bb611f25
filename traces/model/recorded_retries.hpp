#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

inline constexpr std::string_view kCollectionKey = "garbage_collection_threshold";

/// The requests for which the recorded allocator gave memory back first.
struct RecordedRetries {
    std::size_t count = 0;
    /// The most that was ever held, so the least that the device can have had.
    Bytes peak_reserved;
    /// They show that the device was full, unless the allocator collected garbage.
    bool may_be_collections = false;
};

RecordedRetries find_recorded_retries(const Trace& trace);

/// The reserved sizes, falling, that may be the one above which the recorded allocator collected garbage: what it held
/// just before some growth, and less than it held before any retry.
std::vector<Bytes> possible_collection_starts(const Trace& trace);

} // namespace allocsim
