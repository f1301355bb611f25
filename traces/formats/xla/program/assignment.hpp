#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/base/units.hpp"

#include <string_view>

namespace allocsim::xla {

/// A value that a program computes. Its location points into the message.
struct LogicalBuffer {
    std::uint64_t id = 0;
    Bytes size;
    Offset offset{};
    std::string_view location;
};

struct HeapEvent {
    enum class Kind : std::uint8_t { Alloc, Free, ShareWith };

    Kind kind{};
    /// Positions in `Assignment::buffers`. `shared` is the buffer itself unless it joins another.
    std::size_t buffer = 0;
    std::size_t shared = 0;
};

/// The largest allocation of temporaries in a `BufferAssignmentProto`: the program's heap.
struct Assignment {
    Bytes heap_size;
    /// Arguments, results, constants and any other heaps.
    Bytes other_bytes;
    std::size_t other_heaps = 0;
    /// The heap's.
    std::vector<LogicalBuffer> buffers;
    std::vector<HeapEvent> events;
    /// Each has a clock of its own, and here they follow each other.
    std::size_t traces = 0;
};

/// Throws InputError.
Assignment parse_assignment(std::string_view message);

} // namespace allocsim::xla
