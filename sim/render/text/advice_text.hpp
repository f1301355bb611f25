#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// Something to do, with the figures of this trace.
struct Tip {
    std::string_view kind;
    /// One short line, which starts in lower case.
    std::string brief;
    /// Whole sentences.
    std::string text;
    std::string site{};
    /// The most that it would take off the peak.
    std::optional<Bytes> saves{};
};

/// At most three, the most useful first.
std::vector<Tip> advice_for(const PreparedTrace& prepared, const Report& report);

/// A site for a short line: without its folders, and cut if it is still long.
std::string short_site(std::string_view site);

} // namespace allocsim
