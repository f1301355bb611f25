#pragma once

#include "strategies/models/registry.hpp"

#include <array>

namespace allocsim {

/// A request that a heap refused with nothing live or busy, though a new heap serves it.
struct HeapLeak {
    /// Empty if it was made after the trace's end.
    std::optional<std::size_t> event;
    Bytes size;
    Bytes align;
    /// If it shows only on a smaller device than the run's.
    std::optional<Bytes> capacity;
};

/// The first request that two strategies answer differently.
struct Divergence {
    std::size_t event = 0;
    BlockId block{};
    Bytes size;
    Placement ours;
    Placement theirs;
};

struct Agreement {
    StrategyChoice reference;
    bool any_refusal = false;
    /// Those before the mismatch, or else all.
    std::uint64_t requests_alike = 0;
    std::optional<Divergence> mismatch{};
};

/// `Other` is a trim, or word of a signal or a wait.
enum class StrategyCall : std::uint8_t { Allocate, Free, Other };
inline constexpr std::array<std::string_view, 3> kStrategyCallNames{"allocate", "free", "other"};

/// Of the calls of one kind. Only `calls` counts if there were none.
struct CallLatency {
    std::uint64_t calls = 0;
    Nanos median{};
    Nanos p99{};
    Nanos p999{};
    Nanos worst{};
    std::size_t worst_event = 0;
};

/// What the strategy itself costs on this host.
struct Latency {
    std::array<CallLatency, kStrategyCallNames.size()> by_call{};
    /// What was taken off each time.
    Nanos clock_overhead{};
    /// Empty where the C library does not tell.
    std::optional<Bytes> host_memory{};
};

/// What further runs found out about a report's strategy.
struct Audit {
    bool is_leak_checked = false;
    std::optional<HeapLeak> leak{};
    std::optional<Agreement> agreement{};
    bool wants_latency = false;
    /// Empty for a strategy that has no model to be timed on.
    std::optional<Latency> latency{};

    [[nodiscard]] bool has_mismatch() const { return agreement && agreement->mismatch; }
};

} // namespace allocsim
