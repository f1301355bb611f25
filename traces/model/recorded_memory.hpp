#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

inline constexpr std::string_view kCollectionKey = "garbage_collection_threshold";

/// A request for which the recorded allocator gave memory back first.
struct RecordedRetry {
    /// Numbered as in the file.
    std::size_t event = 0;
    Bytes size;
    Bytes released;
};

/// What the recorded allocator held from its driver, by the file alone.
struct RecordedMemory {
    static constexpr std::size_t kMostRetriesListed = 5;

    /// The most that was ever held, so the least that the device can have had. Both include the trace's baseline, and
    /// are empty if the file does not show them.
    std::optional<Bytes> peak_reserved{};
    /// At the last failure.
    std::optional<Bytes> reserved_at_failure{};
    std::size_t retries = 0;
    std::vector<RecordedRetry> first_retries{};
    /// Retries show that the device was full, unless the allocator collected garbage.
    bool may_be_collections = false;
};

RecordedMemory find_recorded_memory(const Trace& trace);

/// The reserved sizes, falling, that may be the one above which the recorded allocator collected garbage: what it held
/// just before some growth, and less than it held before any retry.
std::vector<Bytes> possible_collection_starts(const Trace& trace);

} // namespace allocsim
