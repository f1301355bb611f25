#include "sim/studies/results/dates.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <date/date.h>

#include <algorithm>
#include <sstream>

namespace allocsim {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Takes a value below `limit` from the front of `rest`, in the first of the formats that spells it exactly.
template <class Value>
std::optional<Value> take(std::string_view& rest, std::initializer_list<const char*> formats, Value limit) {
    for (const char* format : formats) {
        const std::string text(rest.substr(0, date::format(format, Value{}).size()));
        std::istringstream stream(text);
        // The library alone would also take the 1-2-3 of a version, or 75 minutes.
        if (Value value{};
            date::from_stream(stream, format, value) && value < limit && date::format(format, value) == text) {
            rest.remove_prefix(text.size());
            return value;
        }
    }
    return std::nullopt;
}

/// Takes a date, and as much of a time and a zone as follows it.
std::optional<std::int64_t> take_date(std::string_view& rest) {
    using std::chrono::seconds;
    const auto take_clock = [&](std::initializer_list<const char*> formats) {
        return take<seconds>(rest, formats, date::days{1});
    };
    const auto skip = [&](std::string_view text) {
        const bool is_there = rest.starts_with(text);
        rest.remove_prefix(is_there ? text.size() : 0);
        return is_there;
    };
    const std::optional<date::sys_days> day =
        rest.starts_with('-') ? std::nullopt : take(rest, {"%F"}, date::sys_days::max());
    if (!day) {
        return std::nullopt;
    }
    date::sys_seconds time = *day;
    if (const std::optional<seconds> clock = take_clock({"T%R", " %R"})) {
        time += *clock + (skip(":60") ? seconds{60} : take_clock({":%S"}).value_or(seconds{}));
        if (skip(".")) {
            skip(rest.substr(0, rest.find_first_not_of(kDigits)));
        }
        if (const auto east = take_clock({"+%R", "+%H%M", "+%H", " +%R", " +%H%M", " +%H"})) {
            time -= *east;
        } else if (const auto west = take_clock({"-%R", "-%H%M", "-%H", " -%R", " -%H%M", " -%H"})) {
            time += *west;
        } else {
            skip("Z");
        }
    }
    return time.time_since_epoch().count();
}

/// With every number padded to one width, so that names sort by value.
std::string padded_numbers(std::string_view name) {
    constexpr std::size_t kWidth = 20;
    std::string padded;
    while (!name.empty()) {
        const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
        const std::size_t taken = std::max<std::size_t>(digits, 1);
        padded.append(digits > 0 ? kWidth - std::min(digits, kWidth) : 0, '0').append(name.substr(0, taken));
        name.remove_prefix(taken);
    }
    return padded;
}

} // namespace

std::int64_t parse_date(std::string_view text) {
    std::string_view rest = text;
    const std::optional<std::int64_t> time = take_date(rest);
    if (!time || !rest.empty()) {
        throw InputError(in_quotes(text) + " is not a date; write it like 2026-03-01 or 2026-03-01T14:30:00+01:00, as "
                                           "git prints it for %cI");
    }
    return *time;
}

std::optional<std::int64_t> time_of(const Results& results) {
    for (std::string_view text = results.date.empty() ? results.label : results.date; !text.empty();
         text.remove_prefix(1)) {
        std::string_view rest = text;
        if (const std::optional<std::int64_t> time = take_date(rest)) {
            return time;
        }
    }
    return std::nullopt;
}

void sort_history(std::vector<StoredResults>& history) {
    std::ranges::sort(history, {}, [](const StoredResults& stored) {
        return std::tuple{time_of(stored.results), padded_numbers(stored.file), stored.file};
    });
}

} // namespace allocsim
