#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A frontier entry, with the queue's number in the file.
struct DraftPoint {
    std::uint64_t queue = 0;
    QueueValue value{};

    bool operator==(const DraftPoint&) const = default;
};

struct DraftEvent {
    Op op = Op::Trim;
    /// The number that pairs an alloc with its free.
    std::uint32_t block = 0;
    std::uint64_t queue = 0;
    Bytes size{};
    Bytes align{1};
    /// Only its identity matters; 0 is the default pool.
    std::uint32_t pool = 0;
    bool failed = false;
    /// A free's frontier, or the one point of a signal or a wait.
    std::vector<DraftPoint> points{};
    Nanos time{};
    /// Of an alloc of a recorded trace: where it is there.
    BlockId source_block{};
    std::uint32_t source_detail = 0;

    bool operator==(const DraftEvent&) const = default;
};

/// A trace that is easy to edit. It has no marks and no driver calls, which change no placement.
using Draft = std::vector<DraftEvent>;

/// The blocks of a start state become ordinary allocs.
Draft draft_of(const Trace& trace);

/// Drops the frees whose allocs are gone, and numbers the blocks from 0.
void tidy(Draft& draft);

/// Takes a tidy draft. With the trace that it came from, allocs keep their ids, tags and stacks.
Trace trace_of(const Draft& draft, const Trace* source = nullptr);

} // namespace allocsim
