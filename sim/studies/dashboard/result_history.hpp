#pragma once

#include "sim/studies/dashboard/order.hpp"

namespace allocsim {

struct SkippedFile {
    std::string file;
    std::string reason;
};

/// The results of many sweeps.
struct ResultHistory {
    /// Oldest first, as far as that is known, and never empty.
    std::vector<StoredResults> sweeps;
    /// By sweep.
    std::vector<SweepPlace> places;
    /// By name.
    std::vector<SkippedFile> skipped;
};

/// Reads the files directly in a folder, but for hidden ones and the page, which may lie there. Throws InputError if
/// there are no results, or if some are damaged or partial: what they hide would be blamed on the next sweep.
ResultHistory read_history(const std::string& folder, const std::string& page);

} // namespace allocsim
