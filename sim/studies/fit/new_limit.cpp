#include "sim/studies/fit/new_limit.hpp"

namespace allocsim {
namespace {

/// Libraries and collectives take more of a large GPU than any fixed allowance.
constexpr std::uint64_t kMostGenerousPercent = 95;
constexpr std::uint64_t kMostLimitsTried = 100;

Bytes recorded_limit(const TraceHeader& header) {
    return header.capacity ? saturating_add(*header.capacity, header.baseline) : 0_B;
}

} // namespace

std::optional<NewLimit> find_new_limit(std::span<const Forecast> forecasts, Bytes needs, std::optional<Gpu> gpu) {
    const LimitAdvice* advice = forecasts.front().strategy().limit_advice();
    if (advice == nullptr) {
        return std::nullopt;
    }
    const PreparedTrace& prepared = forecasts.front().prepared();
    const TraceHeader& header = prepared.trace().header;
    NewLimit result{.gpu = gpu ? gpu->size : header.facts.device_size};
    const bool is_recorded_kind = prepared.own && prepared.own->limit_advice() == advice && header.capacity;
    if (!result.gpu && advice->usual_percent > 0 && is_recorded_kind) {
        result.gpu = Bytes{saturate(Uint128{raw(recorded_limit(header))} * 100 / advice->usual_percent)};
        result.is_gpu_assumed = true;
    }
    const Bytes unit = advice->unit(forecasts.front().strategy(), header, result.gpu);
    result.is_settable = unit > 0_B;
    if (!result.is_settable) {
        return result;
    }
    const bool is_share = advice->usual_percent > 0 && result.gpu;
    for (const Forecast& forecast : forecasts) {
        result.is_generous = result.is_generous || (is_share && forecast.prepared().summary.fatal_request);
    }
    Bytes most{kMaxUint64};
    if (is_share) {
        most = gpu ? gpu->usable() : std::max(Gpu{*result.gpu}.usable(), recorded_limit(header));
    }
    const Bytes generous = std::min(round_down(most, unit), Bytes{saturate(Uint128{raw(unit)} * kMostGenerousPercent)});
    Bytes limit = std::max(round_up(needs, unit).value_or(needs), result.is_generous ? generous : 0_B);
    // More is not always enough, so the very size that the variable gives is tried.
    for (std::uint64_t tried = 0; tried < kMostLimitsTried && limit <= most && !result.limit; ++tried) {
        if (attempt_all(forecasts, limit).ending == Ending::Served) {
            result.limit = limit;
        }
        limit = saturating_add(limit, unit);
    }
    return result;
}

} // namespace allocsim
