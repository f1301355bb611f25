#include "sim/studies/results/dates.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <algorithm>
#include <chrono>

namespace allocsim::regress {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Takes a date from the front of a text, and as much of a time and a zone as follows it.
class DateScanner {
public:
    explicit DateScanner(std::string_view text) : rest_(text) {}

    std::optional<std::int64_t> scan() {
        using namespace std::chrono;
        const std::optional<int> y = field("", 4, 9999);
        const std::optional<int> m = field("-", 2, 12);
        const std::optional<int> d = field("-", 2, 31);
        if (!y || !m || !d) {
            return std::nullopt;
        }
        const year_month_day date = year{*y} / *m / *d;
        if (!date.ok()) {
            return std::nullopt;
        }
        return duration_cast<seconds>(sys_days(date).time_since_epoch()).count() + time_in_utc();
    }

    [[nodiscard]] bool is_done() const { return rest_.empty(); }

private:
    int time_in_utc() {
        const std::string_view start = rest_;
        const std::optional<int> hour = field(rest_.starts_with('T') ? "T" : " ", 2, 23);
        const std::optional<int> minute = field(":", 2, 59);
        if (!hour || !minute) {
            rest_ = start;
            return 0;
        }
        const int second = field(":", 2, 60).value_or(0);
        if (rest_.starts_with('.')) {
            rest_.remove_prefix(std::min(rest_.find_first_not_of(kDigits, 1), rest_.size()));
        }
        return (*hour * 60 + *minute - zone_minutes()) * 60 + second;
    }

    int zone_minutes() {
        for (const std::string_view sign : {"+", "-", " +", " -"}) {
            if (const std::optional<int> hours = field(sign, 2, 23)) {
                const int minutes = *hours * 60 + field(rest_.starts_with(':') ? ":" : "", 2, 59).value_or(0);
                return sign.ends_with('-') ? -minutes : minutes;
            }
        }
        rest_.remove_prefix(rest_.starts_with('Z') ? 1 : 0);
        return 0;
    }

    /// Takes `lead` and a number of that many digits, or nothing.
    std::optional<int> field(std::string_view lead, std::size_t digits, std::uint64_t most) {
        if (!rest_.starts_with(lead) || rest_.size() < lead.size() + digits) {
            return std::nullopt;
        }
        const std::optional<std::uint64_t> number = parse_digits(rest_.substr(lead.size(), digits));
        if (!number || *number > most) {
            return std::nullopt;
        }
        rest_.remove_prefix(lead.size() + digits);
        return static_cast<int>(*number);
    }

    std::string_view rest_;
};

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
    DateScanner scanner(text);
    const std::optional<std::int64_t> time = scanner.scan();
    if (!time || !scanner.is_done()) {
        throw InputError(in_quotes(text) + " is not a date; write it like 2026-03-01 or 2026-03-01T14:30:00+01:00, as "
                                           "git log -1 --format=%cI does");
    }
    return *time;
}

std::optional<std::int64_t> time_of(const Results& results) {
    for (std::string_view text = results.date.empty() ? results.label : results.date; !text.empty();
         text.remove_prefix(1)) {
        if (const std::optional<std::int64_t> time = DateScanner(text).scan()) {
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

} // namespace allocsim::regress
