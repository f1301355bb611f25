#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// `stream 7 in pool (1,0)`.
std::string owner_text(const Trace& trace, Owner owner);

/// Why the request failed, and what would help.
std::string explain_cause(const PreparedTrace& prepared, const Report& report, const Oom& oom);

/// The same, after a word on whether the recording had the failure too.
std::string explain_failure(const PreparedTrace& prepared, const Report& report, const Oom& oom);

/// The cause in one short clause.
std::string brief_cause(const PreparedTrace& prepared, const Report& report, const Oom& oom);

/// What the cause calls for, in one short line; nothing if only a smaller program would help.
std::string brief_remedy(const PreparedTrace& prepared, const Report& report, const Oom& oom);

/// The failure's figures as the allocator's own error message counts them; nothing if it has none.
std::string failure_message(const Report& report, const Oom& oom);

/// The free memory at the peak that other streams or pools keep, if it is much; else 0.
Bytes foreign_cache(const Report& report);
/// A sentence on that; nothing if there is none.
std::string foreign_cache_note(const PreparedTrace& prepared, const Report& report);

/// For a report that `is_overruled`.
inline constexpr std::string_view kOverruledText =
    "The model serves every request, but the recording shows that the program runs out of memory under these settings.";

} // namespace allocsim
