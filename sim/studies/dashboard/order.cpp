#include "sim/studies/dashboard/order.hpp"

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

bool is_digit_at(std::string_view name, std::size_t at) {
    return at < name.size() && name[at] >= '0' && name[at] <= '9';
}

/// Up to its first long run of hexadecimal digits that is no number, nor the end of a word and a number.
std::string_view before_any_hash(std::string_view name) {
    constexpr std::size_t kShortestHash = 6;
    constexpr std::size_t kLongestNumber = 20;
    for (std::size_t at = 0; at < name.size();) {
        const std::string_view run = name.substr(at, name.find_first_not_of("0123456789abcdefABCDEF", at) - at);
        const bool is_mixed =
            run.find_first_of("abcdefABCDEF", run.find_first_of("0123456789")) != std::string_view::npos;
        if (is_mixed ? run.size() >= kShortestHash : run.size() > kLongestNumber) {
            return name.substr(0, at);
        }
        at += std::max<std::size_t>(run.size(), 1);
    }
    return name;
}

/// Whether the first thing in which two names differ is a number, as in `run-9` and `run-10`.
bool are_numbered(std::string_view one, std::string_view other) {
    one = before_any_hash(one);
    other = before_any_hash(other);
    auto at = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
    if (!is_digit_at(one, at) && !is_digit_at(other, at)) {
        return false;
    }
    at -= at > 0 && is_digit_at(one, at - 1) ? 1U : 0U;
    return is_digit_at(one, at) && is_digit_at(other, at);
}

} // namespace

std::vector<SweepPlace> places_of(std::span<const StoredResults> sweeps) {
    std::vector<std::optional<std::int64_t>> times;
    times.reserve(sweeps.size());
    for (const StoredResults& sweep : sweeps) {
        times.push_back(time_of(sweep.results));
    }
    std::vector<SweepPlace> places;
    SweepPlace next;
    while (places.size() < sweeps.size()) {
        const std::size_t from = places.size();
        std::size_t to = from + 1;
        bool is_numbered = true;
        for (; to < sweeps.size() && times[to] == times[from]; ++to) {
            is_numbered = is_numbered && are_numbered(sweeps[to - 1].file, sweeps[to].file);
        }
        const bool is_undated_among_dated = !times[from] && to < sweeps.size();
        next.is_certain = is_numbered && !is_undated_among_dated;
        while (places.size() < to) {
            places.insert(places.end(), is_numbered ? 1 : to - from, next);
            next.nearest = std::exchange(next.end, places.size());
        }
        if (is_undated_among_dated) {
            next = {to, to, to};
        }
    }
    return places;
}

} // namespace allocsim
