#include "traces/formats/rmm/rmm_clock.hpp"

#include "traces/base/text.hpp"

#include <algorithm>

namespace allocsim {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr Nanos kDay{kSecond * 24 * 3600};
constexpr Nanos kHalfDay{kSecond * 12 * 3600};
/// How far one thread's stamp may lag behind another's.
constexpr Nanos kLongestLag{kSecond * 60};
constexpr std::size_t kLoggedDecimals = 6;
constexpr std::size_t kMostDecimals = 9;

struct Stamp {
    Nanos time;
    std::size_t decimals = 0;
};

/// `HH:MM:SS`, or seconds since 1970.
std::optional<std::uint64_t> parse_seconds(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) {
        // A smaller number is a spreadsheet's fraction of a day, and a larger one is in another unit.
        return text.size() == 10 ? parse_digits(text) : std::nullopt;
    }
    if (text.size() != colon + 6 || text[colon + 3] != ':') {
        return std::nullopt;
    }
    const std::uint64_t hours = parse_digits(text.substr(0, colon)).value_or(kMaxUint64);
    const std::uint64_t minutes = parse_digits(text.substr(colon + 1, 2)).value_or(kMaxUint64);
    const std::uint64_t seconds = parse_digits(text.substr(colon + 4)).value_or(kMaxUint64);
    return hours < 24 && minutes < 60 && seconds <= 60 ? std::optional{(hours * 60 + minutes) * 60 + seconds}
                                                       : std::nullopt;
}

std::optional<Stamp> parse_stamp(std::string_view text) {
    // Before 21.06, a third colon stands for the point.
    const bool has_third_colon = text.size() == 15 && text[8] == ':';
    const std::size_t point = has_third_colon ? 8 : std::min(text.find('.'), text.find(','));
    const std::string_view decimals = point == std::string_view::npos ? "0" : text.substr(point + 1);
    const std::optional<std::uint64_t> seconds = parse_seconds(text.substr(0, point));
    std::optional<std::uint64_t> fraction = parse_digits(decimals);
    if (!seconds || !fraction || decimals.size() > kMostDecimals) {
        return std::nullopt;
    }
    for (std::size_t digits = decimals.size(); digits < kMostDecimals; ++digits) {
        *fraction *= 10;
    }
    return Stamp{Nanos{*seconds * kSecond + *fraction}, decimals.size()};
}

} // namespace

Nanos RmmClock::read(const CsvCell& time) {
    const std::optional<Stamp> stamp = parse_stamp(time.text);
    if (!stamp) {
        time.refuse("is not a time of day such as 22:30:49.650739; if a spreadsheet changed it, use the original log");
    }
    has_lost_digits_ = has_lost_digits_ || stamp->decimals < kLoggedDecimals;
    if (!first_) {
        first_ = latest_ = stamp->time;
    }
    if (saturating_sub(latest_, saturating_add(midnight_, stamp->time)) > kHalfDay) {
        midnight_ = saturating_add(midnight_, kDay);
    }
    const Nanos now = saturating_add(midnight_, stamp->time);
    const bool is_from_before_midnight = stamp->time < kDay && saturating_sub(now, latest_) > kDay - kLongestLag;
    if (!is_from_before_midnight) {
        latest_ = std::max(latest_, now);
    }
    return latest_ - *first_;
}

} // namespace allocsim
