#pragma once

#include "traces/base/units.hpp"

#include <string>
#include <vector>

namespace allocsim {

/// How a private pool differs from the default one.
struct PoolTraits {
    /// Its requests are made while a graph is captured, when nothing may be waited for or flushed.
    bool is_captured = false;
    /// Its segments come from the program's own allocator, so they are never expandable.
    bool has_own_allocator = false;

    bool operator==(const PoolTraits&) const = default;
};

struct RecordedPool {
    /// A JSON value, as on an alloc.
    std::string pool;
    PoolTraits traits;

    bool operator==(const RecordedPool&) const = default;
};

/// A compiled program whose temporaries are the trace. Their addresses are the compiler's offsets.
struct ProgramFacts {
    std::string name;
    /// Of the one allocation that holds them all.
    Bytes heap_size;
    Bytes alignment{1};

    bool operator==(const ProgramFacts&) const = default;
};

struct BlockPart {
    std::string name;
    Bytes bytes;
    std::uint64_t buffers = 0;

    bool operator==(const BlockPart&) const = default;
};

/// The blocks of this tag are each a compiled program's heap.
struct BlockContents {
    std::string tag;
    /// The program, as a device of the recording.
    std::string device;
    /// The largest at the program's peak.
    std::vector<BlockPart> parts;

    bool operator==(const BlockContents&) const = default;
};

/// What a recording shows of its allocator that no event holds.
struct AllocatorFacts {
    /// The user's settings that do not affect placement, in the allocator's own spelling.
    std::string other_settings;
    /// Only those with a trait.
    std::vector<RecordedPool> pools;
    /// What was available at the first failure, if that differs from the last.
    std::optional<Bytes> first_capacity;
    /// For a recording without driver calls: the most that was reserved, and what was at the last failure.
    std::optional<Bytes> peak_reserved;
    std::optional<Bytes> reserved_at_failure;
    /// The whole GPU.
    std::optional<Bytes> device_size;
    /// The most that was live before the recording began, if it never has as much itself.
    std::optional<Bytes> earlier_peak;
    /// The start state was not recorded, but fitted to the addresses that follow it.
    bool is_start_fitted = false;
    std::optional<ProgramFacts> program;
    std::vector<BlockContents> contents;

    bool operator==(const AllocatorFacts&) const = default;
};

} // namespace allocsim
