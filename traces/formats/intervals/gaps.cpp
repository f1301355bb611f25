#include "traces/formats/intervals/gaps.hpp"

#include "traces/base/text.hpp"

#include <algorithm>

namespace allocsim {
namespace {

constexpr std::string_view kNotAGap = "is not a gap; write a-b or a-b@x:y, with spaces between gaps";

/// The cells before and after the first `mark` that is not a leading sign.
std::pair<CsvCell, CsvCell> split_gap(const CsvCell& gap, std::string_view part, char mark) {
    const std::size_t at = part.find(mark, 1);
    if (at == std::string_view::npos || at + 1 == part.size() ||
        part.find_first_not_of("0123456789-:") != std::string_view::npos) {
        gap.refuse(kNotAGap);
    }
    return {{gap.column, part.substr(0, at)}, {gap.column, part.substr(at + 1)}};
}

} // namespace

std::int64_t read_upper(const CsvCell& cell, bool is_inclusive) {
    const std::int64_t time = cell.as_signed();
    if (is_inclusive && time == std::numeric_limits<std::int64_t>::max()) {
        cell.refuse("is inclusive, and no time comes after it; write a smaller one");
    }
    return is_inclusive ? time + 1 : time;
}

Gaps read_gaps(const CsvCell& cell, TimeSpan life, Bytes size, bool is_inclusive) {
    Gaps gaps;
    for (std::string_view rest = cell.text; !rest.empty();) {
        const CsvCell gap{cell.column, rest.substr(0, rest.find(' '))};
        rest = trim(rest.substr(gap.text.size()));
        const std::size_t window = gap.text.find('@');
        const auto [lower, upper] = split_gap(gap, gap.text.substr(0, window), '-');
        const TimeSpan span{lower.as_signed(), read_upper(upper, is_inclusive)};
        if (span.lower < life.lower || span.upper < span.lower || life.upper < span.upper) {
            gap.refuse("is not a span of the buffer's lifetime; correct one of them");
        }
        if (window != std::string_view::npos) {
            const auto [first, last] = split_gap(gap, gap.text.substr(window + 1), ':');
            if (first.as_unsigned() > last.as_unsigned() || Bytes{last.as_unsigned()} > size) {
                gap.refuse("does not name a range of the buffer's bytes; correct it, or the size");
            }
            gaps.has_window = true;
        } else if (span.lower < span.upper) {
            gaps.absences.push_back(span);
        }
    }
    std::ranges::sort(gaps.absences, {}, &TimeSpan::lower);
    return gaps;
}

} // namespace allocsim
