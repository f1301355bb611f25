#pragma once

#include "sim/studies/diff/census.hpp"

namespace allocsim::diff {

/// What one site, or one via of it, holds at the two peaks.
struct Shift {
    /// As in the new recording, if it is there.
    std::string name;
    Holding before{};
    Holding after{};

    [[nodiscard]] bool has_changed() const { return before.bytes != after.bytes; }
};

struct SiteShift {
    Shift whole;
    /// Its name in the old recording; empty if it never allocates there.
    std::string old_name{};
    /// Its old line, if it has moved; else 0.
    std::uint64_t moved_from = 0;
    /// It never allocates in the new recording.
    bool is_gone = false;
    std::vector<Shift> parts{};
};

/// What one GPU holds at its two peaks: requested memory, or a strategy's footprint. It is 0 where a recording lacks
/// the GPU.
struct GpuShift {
    std::string device;
    Bytes before;
    Bytes after;
};

/// Sites and parts come in order of growth, so those that shrank most are last.
struct PeakDiff {
    /// The strategy, if the peaks are its.
    std::optional<StrategyChoice> strategy;
    Peak before;
    Peak after;
    /// All that hold something at either peak.
    std::vector<SiteShift> sites{};
    /// In order of growth. All above is of the first.
    std::vector<GpuShift> gpus{};
};

struct DiffRequest {
    TraceSource before;
    TraceSource after;
    std::optional<Conditions> conditions{};
};

/// What grew at the peak between two recordings, on the GPU where most did. Throws InputError.
PeakDiff study(const DiffRequest& request, const Listener& listener = {});

} // namespace allocsim::diff
