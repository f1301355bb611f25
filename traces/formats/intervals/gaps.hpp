#pragma once

#include "traces/base/units.hpp"
#include "traces/io/csv/cell.hpp"

#include <vector>

namespace allocsim {

/// The instants of an interval file from `lower` up to, but not including, `upper`.
struct TimeSpan {
    std::int64_t lower = 0;
    std::int64_t upper = 0;
};

/// The instant after a span that ends at this cell. Throws InputError.
std::int64_t read_upper(const CsvCell& cell, bool is_inclusive);

/// A buffer's `gaps`.
struct Gaps {
    /// `a-b`: when the buffer is absent, by rising start.
    std::vector<TimeSpan> absences;
    /// Whether there is an `a-b@x:y`, in which it needs only some of its bytes.
    bool has_window = false;
};

/// Throws InputError for a gap that is malformed, or outside the buffer.
Gaps read_gaps(const CsvCell& cell, TimeSpan life, Bytes size, bool is_inclusive);

} // namespace allocsim
