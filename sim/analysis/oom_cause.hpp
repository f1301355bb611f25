#pragma once

#include "sim/analysis/findings.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// A driver that refuses with less than this to spare is full: it keeps a little back, and maps whole pages.
inline constexpr Bytes kDriversReserve = 20_MiB;

/// What a failure is judged by, beside its own figures.
struct OomScene {
    const Trace& trace;
    const RunStart& start;
    Status status;
    /// By falling free bytes. Empty unless segments have owners.
    std::span<const OwnerShare> shares;
    /// The most that has been reserved so far.
    Bytes peak_reserved;
    /// The recorded device's whole size, if it is known.
    std::optional<Bytes> device_size;
    bool is_first_recorded = false;
    /// Pending frees were completed while the request was being served.
    bool has_waited = false;
};

/// Takes a failure with its request and its breakdown, and fills in its cause and what that rests on.
void find_cause(Oom& oom, const OomScene& scene);

} // namespace allocsim
