#include "sim/render/text/plan_gain.hpp"

#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace allocsim {

std::optional<PlanGain> PlanGain::of(std::span<const Row> rows) {
    const auto best = std::ranges::find(rows, 1U, &Row::rank);
    for (const Row& row : rows) {
        if (row.plan && !row.report.has_finding()) {
            return PlanGain{row.plan->height, row.plan->is_optimal,
                            best != rows.end() && !best->report.has_finding() ? &*best : nullptr,
                            row.report.metrics.peak_footprint};
        }
    }
    return std::nullopt;
}

std::string plan_gain_text(std::span<const Row> rows) {
    const std::optional<PlanGain> gain = PlanGain::of(rows);
    if (!gain) {
        return "";
    }
    const std::string opening = fmt::format("With all lifetimes known, {} is enough ({})", format_size(gain->footprint),
                                            gain->is_optimal ? "optimal" : "not proved optimal");
    if (gain->best == nullptr) {
        return opening + ".\n";
    }
    const Bytes best = gain->best->report.metrics.peak_footprint;
    if (best > gain->footprint) {
        return fmt::format("{}: {} ({}) is left to gain.\n", opening, format_size(best - gain->footprint),
                           percent(ratio(best - gain->footprint, best)));
    }
    return fmt::format("{}, which is no less than {} needs.\n", opening, name_of(*gain->best));
}

Json plan_gain_json(std::span<const Row> rows) {
    const std::optional<PlanGain> gain = PlanGain::of(rows);
    if (!gain) {
        return {};
    }
    Json json;
    json["height"] = raw(gain->height);
    json["optimal"] = gain->is_optimal;
    json["left_to_gain"] = gain->best != nullptr
                               ? Json(raw(saturating_sub(gain->best->report.metrics.peak_footprint, gain->footprint)))
                               : Json();
    return json;
}

} // namespace allocsim
