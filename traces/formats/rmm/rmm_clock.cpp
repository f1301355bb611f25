#include "traces/formats/rmm/rmm_clock.hpp"

#include "traces/base/text.hpp"

#include <date/date.h>

#include <algorithm>
#include <sstream>

namespace allocsim {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::size_t kLoggedDecimals = 6;
constexpr std::size_t kMostDecimals = 9;

/// `HH:MM:SS`, or seconds since 1970.
std::optional<std::uint64_t> parse_seconds(std::string_view text) {
    if (text.find(':') == std::string_view::npos) {
        // A smaller number is a spreadsheet's fraction of a day, and a larger one is in another unit.
        return text.size() == 10 ? parse_digits(text) : std::nullopt;
    }
    // Only a time with a date is checked for its range.
    std::istringstream stream("1970-01-01T" + std::string(text));
    date::sys_seconds time;
    date::from_stream(stream, "%FT%T", time);
    const bool is_whole = !stream.fail() && stream.peek() == std::istringstream::traits_type::eof();
    return is_whole ? std::optional{static_cast<std::uint64_t>(time.time_since_epoch().count())} : std::nullopt;
}

} // namespace

Nanos RmmClock::read(const CsvCell& time) {
    const std::string_view text = time.text;
    // Before 21.06, a third colon stands for the point.
    const bool has_third_colon = text.size() == 15 && text[8] == ':';
    const std::size_t point = has_third_colon ? 8 : std::min(text.find('.'), text.find(','));
    if (text.substr(0, point) != second_text_) {
        second_text_ = text.substr(0, point);
        second_ = parse_seconds(second_text_);
    }
    const std::string_view decimals = point == std::string_view::npos ? "0" : text.substr(point + 1);
    std::optional<std::uint64_t> fraction = parse_digits(decimals);
    if (!second_ || !fraction || decimals.size() > kMostDecimals) {
        time.refuse("is not a time of day such as 22:30:49.650739; if a spreadsheet changed it, use the original log");
    }
    for (std::size_t digits = decimals.size(); digits < kMostDecimals; ++digits) {
        *fraction *= 10;
    }
    has_lost_digits_ = has_lost_digits_ || decimals.size() < kLoggedDecimals;
    return Nanos{*second_ * kSecond + *fraction};
}

} // namespace allocsim
