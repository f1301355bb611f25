#include "sim/render/dashboard.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <numeric>

namespace allocsim {

std::string dashboard_text(const Dashboard& dashboard) {
    const std::vector<std::uint64_t>& regressions = dashboard.regressions;
    return fmt::format("{} over {}, with {}, {} in the latest sweep\n", count_of(dashboard.trends.size(), "trend"),
                       count_of(regressions.size(), "sweep"),
                       count_of(std::reduce(regressions.begin(), regressions.end()), "regression"),
                       regressions.back() == 0 ? "none" : format_count(regressions.back()));
}

} // namespace allocsim
