#include "sim/render/fit.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/limit_text.hpp"
#include "sim/render/text/phrases.hpp"

namespace allocsim {
namespace {

Json misfit_json(const Misfit& misfit) {
    const bool has_request = misfit.cause != kCannotStartCause && misfit.cause != kRecordedCause;
    return {{"capacity", misfit.capacity},
            {"cause", misfit.cause},
            {"event", has_request ? Json(misfit.event) : Json()},
            {"size", has_request ? Json(raw(misfit.size)) : Json()},
            {"ceiling", or_null(misfit.ceiling)}};
}

/// Null unless a GPU was asked about. The margin is negative if it is short.
Json gpu_json(const std::optional<Gpu>& gpu, std::optional<Bytes> needs, std::optional<bool> fits) {
    if (!gpu) {
        return {};
    }
    const auto margin = [&](Bytes capacity) {
        const Bytes wanted = saturating_add(capacity, gpu->allowance);
        return wanted > gpu->size ? negative_json(raw(wanted - gpu->size)) : Json(gpu->size - wanted);
    };
    return {{"size", gpu->size},
            {"allowance", gpu->allowance},
            {"fits", or_null(fits)},
            {"margin", or_null(needs, margin)}};
}

bool is_at_least(const Fits& result, std::optional<Bytes> capacity) {
    return unknowable(result.experiments) != nullptr ||
           !why_at_least(result.experiments, capacity.value_or(Bytes{kMaxUint64})).empty();
}

Json fit_env_json(const Fits& result, const Fit& fit) {
    return fit.limit && has_line(fit.limit)
               ? Json(setting_line(fit.strategy, result.prepared().trace().header, fit.limit->allotment()))
               : Json();
}

Json one_fit_json(const Fits& result, const Fit& fit) {
    return {{"strategy", fit.strategy.spelled_out()},
            {"capacity", or_null(fit.capacity)},
            {"at_least", is_at_least(result, fit.capacity)},
            {"gpu", gpu_json(result.gpu, fit.capacity, fit.fits_gpu)},
            {"env", fit_env_json(result, fit)},
            {"exhaustive", fit.is_exhaustive},
            {"failure", or_null(fit.below, misfit_json)},
            {"larger_failure", or_null(fit.larger_failure)},
            {"runs", fit.runs},
            {"deciding", result.experiments.files > 1 ? Json(result.experiments[fit.deciding].name) : Json()},
            {"report", fit.report ? report_json(result.experiments[fit.deciding].prepared, *fit.report) : Json()}};
}

} // namespace

std::string fit_json(const Fits& result) {
    const PreparedTrace& prepared = result.prepared();
    std::optional<Bytes> smallest;
    std::optional<bool> fits_gpu;
    Json env;
    for (const Fit& fit : result.fits) {
        if (fit.capacity && !fit.has_finding()) {
            env = !smallest || fit.capacity < smallest ? fit_env_json(result, fit) : env;
            smallest = std::min(smallest.value_or(*fit.capacity), *fit.capacity);
            fits_gpu = std::max(fits_gpu, fit.fits_gpu);
        }
    }
    const auto may_be_too_low = [](const auto& one) { return one.prepared.may_be_too_low(); };
    return dump({{"schema", kSchema},
                 {"capacity", or_null(smallest)},
                 {"at_least", is_at_least(result, smallest)},
                 {"gpu", gpu_json(result.gpu, smallest, fits_gpu)},
                 {"env", env},
                 {"step", result.search.step},
                 {"ceiling", result.search.ceiling},
                 {"lower_bound", prepared.summary.peak_requested},
                 {"baseline_bytes", raw(prepared.trace().header.baseline)},
                 {"may_be_too_low", std::ranges::any_of(result.experiments, may_be_too_low)},
                 {"devices", list_of(result.experiments.devices, text_or_null)},
                 {"unreadable", unreadable_json(result.experiments.unreadable)},
                 {"results", list_of(result.fits, [&](const Fit& fit) { return one_fit_json(result, fit); })}});
}

} // namespace allocsim
