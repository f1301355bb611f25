#include "sim/render/fit.hpp"

#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json misfit_json(const Misfit& misfit) {
    const bool has_request = misfit.cause != kCannotStartCause;
    return {{"capacity", misfit.capacity},
            {"cause", misfit.cause},
            {"event", has_request ? Json(misfit.event) : Json()},
            {"size", has_request ? Json(raw(misfit.size)) : Json()}};
}

Json one_fit_json(const PreparedTrace& prepared, const Fit& fit) {
    return {{"strategy", fit.strategy.spelled_out()},
            {"capacity", or_null(fit.capacity)},
            {"exhaustive", fit.is_exhaustive},
            {"failure", or_null(fit.below, misfit_json)},
            {"larger_failure", or_null(fit.larger_failure)},
            {"runs", fit.runs},
            {"report", fit.report ? report_json(prepared, *fit.report) : Json()}};
}

} // namespace

std::string fit_json(const Fits& result) {
    const auto& [prepared, search, fits] = result;
    std::optional<Bytes> smallest;
    Json results = Json::array();
    for (const Fit& fit : fits) {
        if (fit.capacity && !fit.has_finding()) {
            smallest = std::min(smallest.value_or(*fit.capacity), *fit.capacity);
        }
        results.push_back(one_fit_json(prepared, fit));
    }
    return dump({{"schema", kSchema},
                 {"capacity", or_null(smallest)},
                 {"step", search.step},
                 {"ceiling", search.ceiling},
                 {"lower_bound", prepared.summary.peak_requested},
                 {"baseline_bytes", raw(prepared.trace().header.baseline)},
                 {"may_be_too_low", !prepared.what_if_caveat().empty()},
                 {"results", std::move(results)}});
}

} // namespace allocsim
