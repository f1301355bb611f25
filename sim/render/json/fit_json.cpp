#include "sim/render/fit.hpp"

#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json misfit_json(const Misfit& misfit) {
    const bool has_request = misfit.cause != kCannotStartCause;
    Json json;
    json["capacity"] = raw(misfit.capacity);
    json["cause"] = misfit.cause;
    json["event"] = has_request ? Json(misfit.event) : Json();
    json["size"] = has_request ? Json(raw(misfit.size)) : Json();
    return json;
}

Json one_fit_json(const PreparedTrace& prepared, const Fit& fit) {
    Json json;
    json["strategy"] = fit.strategy.spelled_out();
    json["capacity"] = size_or_null(fit.capacity);
    json["exhaustive"] = fit.is_exhaustive;
    json["failure"] = fit.below ? misfit_json(*fit.below) : Json();
    json["larger_failure"] = size_or_null(fit.larger_failure);
    json["runs"] = fit.runs;
    json["report"] = fit.report ? report_json(prepared, *fit.report) : Json();
    return json;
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
    Json json;
    json["schema"] = kSchema;
    json["capacity"] = size_or_null(smallest);
    json["step"] = raw(search.step);
    json["ceiling"] = raw(search.ceiling);
    json["lower_bound"] = raw(prepared.summary.peak_requested);
    json["baseline_bytes"] = raw(prepared.trace().header.baseline);
    json["may_be_too_low"] = !prepared.what_if_caveat().empty();
    json["results"] = std::move(results);
    return dump(json);
}

} // namespace allocsim
