#include "sim/render/dashboard.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <numeric>

namespace allocsim {

std::string dashboard_text(const Dashboard& dashboard) {
    const std::vector<std::uint64_t>& regressions = dashboard.regressions;
    const std::string extent =
        fmt::format("{} over {}", count_of(dashboard.trends.size(), "trend"), count_of(regressions.size(), "sweep"));
    const auto is_judged = [](const SweepPlace& place) { return place.first < place.end; };
    if (regressions.size() > 1 && std::ranges::none_of(dashboard.history->places, is_judged)) {
        return extent + ", which are not judged, since their order is not known\n";
    }
    const auto grown = static_cast<std::size_t>(
        std::ranges::count_if(dashboard.trends, [](const Trend& trend) { return trend.lasting_growth.has_value(); }));
    return fmt::format("{}, with {}, {} in the latest sweep{}\n", extent,
                       count_of(std::reduce(regressions.begin(), regressions.end()), "regression"),
                       regressions.back() == 0 ? "none" : format_count(regressions.back()),
                       grown > 0 ? "; earlier growth still stands in " + count_of(grown, "trend") : "");
}

} // namespace allocsim
