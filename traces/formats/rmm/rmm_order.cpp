#include "traces/formats/rmm/rmm_order.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr Nanos kMinute{60'000'000'000};
constexpr Nanos kHour{60 * raw(kMinute)};
constexpr Nanos kDay{24 * raw(kHour)};
constexpr Nanos kHalfDay{12 * raw(kHour)};
/// How far one thread's stamp may lag behind another's.
constexpr Nanos kLongestLag{1'000'000'000};
/// With fewer, any lag is a large part of the log's time.
constexpr std::size_t kLeastRowsForShortLag = 16;

/// Gives times of day a date, taking the rows to be in order. The first is on day 1, so that one may precede it.
class Calendar {
public:
    Nanos date(Nanos stamp) {
        if (stamp >= kDay) {
            return stamp;
        }
        if (saturating_sub(latest_, saturating_add(midnight_, stamp)) > kHalfDay) {
            midnight_ = saturating_add(midnight_, kDay);
        }
        Nanos time = saturating_add(midnight_, stamp);
        if (latest_ > Nanos{} && saturating_sub(time, latest_) > kDay - kHour) {
            time = time - kDay;
        }
        latest_ = std::max(latest_, time);
        return time;
    }

private:
    Nanos midnight_ = kDay;
    Nanos latest_;
};

/// How the times fall, in the file's order.
struct Falls {
    /// Below any earlier row.
    Nanos deepest;
    /// The rows that lie more than a lag below the one before.
    std::size_t steps = 0;
    bool exceeds_lag = false;
};

Falls falls_of(std::span<const LogRow> rows) {
    Nanos earliest{kMaxUint64};
    Nanos latest;
    Falls falls;
    Calendar calendar;
    for (const LogRow& row : rows) {
        const Nanos time = calendar.date(row.time);
        earliest = std::min(earliest, time);
        latest = std::max(latest, time);
        falls.deepest = std::max(falls.deepest, latest - time);
    }
    const Nanos quarter{raw(saturating_sub(latest, earliest)) / 4};
    const Nanos lag = rows.size() < kLeastRowsForShortLag ? kLongestLag : std::min(kLongestLag, quarter);
    falls.exceeds_lag = falls.deepest > lag;
    calendar = {};
    Nanos previous;
    for (const LogRow& row : falls.exceeds_lag ? rows : rows.first(0)) {
        const Nanos time = calendar.date(row.time);
        falls.steps += saturating_sub(std::exchange(previous, time), time) > lag ? 1U : 0U;
    }
    return falls;
}

/// The rows that their order contradicts.
struct Contradictions {
    std::size_t frees = 0;
    std::size_t allocs = 0;

    [[nodiscard]] std::size_t count() const { return frees + allocs; }
};

Contradictions contradictions_of(std::span<const LogRow> rows) {
    Contradictions found;
    IntMap<bool> live;
    for (const LogRow& row : rows) {
        if (row.pointer != 0 && row.action == BlockAction::Alloc) {
            found.allocs += live.emplace(row.pointer).second ? 0U : 1U;
        } else if (row.pointer != 0 && row.action == BlockAction::Free) {
            found.frees += live.take(row.pointer).has_value() ? 0U : 1U;
        }
    }
    return found;
}

/// Without an order there is no telling midnights, so the log is taken to start after its longest pause of the day.
std::vector<LogRow> sorted_by_time(std::span<const LogRow> rows) {
    std::vector<LogRow> sorted(rows.begin(), rows.end());
    std::ranges::stable_sort(sorted, {}, &LogRow::time);
    if (sorted.back().time >= kDay) {
        return sorted;
    }
    auto first = sorted.begin();
    Nanos longest = kDay - (sorted.back().time - sorted.front().time);
    for (auto row = sorted.begin() + 1; row != sorted.end(); ++row) {
        if (const Nanos pause = row->time - (row - 1)->time; pause > longest) {
            longest = pause;
            first = row;
        }
    }
    std::for_each(sorted.begin(), first, [](LogRow& row) { row.time += kDay; });
    std::ranges::rotate(sorted, first);
    return sorted;
}

/// Whether the peak is the same however rows of equal time are ordered.
bool times_tell_peak(std::span<const LogRow> sorted) {
    // It starts high, so that frees of earlier blocks cannot take it below 0.
    Uint128 live = Uint128{1} << 127U;
    Uint128 sure = live;
    Uint128 possible = live;
    Uint128 before_frees = live;
    for (std::size_t index = 0; index < sorted.size(); ++index) {
        const LogRow& row = sorted[index];
        if (row.action == BlockAction::Alloc) {
            live += raw(row.size);
            before_frees += raw(row.size);
        } else if (row.action == BlockAction::Free) {
            live -= raw(row.size);
        }
        if (index + 1 == sorted.size() || sorted[index + 1].time != row.time) {
            sure = std::max(sure, live);
            possible = std::max(possible, std::exchange(before_frees, live));
        }
    }
    return sure == possible;
}

/// Returns false, having changed nothing, if it is the clock that went back.
bool restore_order(std::span<LogRow> rows, const Falls& falls) {
    const std::vector<LogRow> sorted = sorted_by_time(rows);
    const Contradictions by_time = contradictions_of(sorted);
    const bool is_file_sounder = contradictions_of(rows).count() < by_time.count();
    const bool may_end_summer_time = falls.deepest > kHour - kMinute && falls.deepest <= kHour;
    if (falls.steps == 1 && (is_file_sounder || may_end_summer_time)) {
        return false;
    }
    if (is_file_sounder || by_time.allocs > 0 || !times_tell_peak(sorted)) {
        throw InputError(fmt::format("times fall by up to {}, so the rows were sorted by another column, or joined, "
                                     "and the times do not tell their order; use the log as RMM wrote it",
                                     format_duration(falls.deepest)));
    }
    std::ranges::copy(sorted, rows.begin());
    return true;
}

} // namespace

void order_rows(std::span<LogRow> rows, std::vector<std::string>& warnings) {
    if (const Falls falls = falls_of(rows); falls.exceeds_lag) {
        const std::string fall = format_duration(falls.deepest);
        if (restore_order(rows, falls)) {
            warnings.push_back("times fall by up to " + fall +
                               ", so the rows were sorted by another column; they were put back in the order of time");
            return;
        }
        warnings.push_back("times fall once, by " + fall + ", as when a clock is set back; the rows' order was kept");
    }
    Calendar calendar;
    for (LogRow& row : rows) {
        row.time = calendar.date(row.time);
    }
}

} // namespace allocsim
