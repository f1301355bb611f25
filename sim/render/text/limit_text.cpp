#include "sim/render/text/limit_text.hpp"

#include "traces/base/quantities.hpp"
#include "traces/model/devices.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string new_limit_text(const NewLimit& chosen, const TraceHeader& header, const LimitAdvice& advice, Bytes needs) {
    if (!chosen.is_settable) {
        const Bytes had = saturating_add(header.capacity.value_or(Bytes{kMaxUint64}), header.baseline);
        return had < needs ? fmt::format("Its limit was {}: {}.", format_size(had), advice.origin(header)) : "";
    }
    const std::string gpu = chosen.gpu && advice.usual_percent > 0 ? format_size(*chosen.gpu) : "";
    std::string text = gpu.empty() ? "" : fmt::format("No share of a GPU of {} is enough, beside its context.", gpu);
    if (chosen.limit) {
        text = fmt::format("The line below sets a limit of {}{}{}.", format_size(*chosen.limit),
                           gpu.empty() ? "" : ", on a GPU of " + gpu,
                           chosen.is_generous ? ": all that it can spare, since the rest of the work is unknown" : "");
    }
    if (chosen.is_gpu_assumed) {
        text += fmt::format(" The file does not show the GPU's size, so the recorded limit is taken to be the default "
                            "{}% of it; fit --gpu SIZE corrects that.",
                            advice.usual_percent);
    }
    return text;
}

} // namespace

std::string limit_text(const StrategyChoice& strategy, const TraceHeader& header, const std::optional<NewLimit>& limit,
                       Bytes needs) {
    const Advice* advice = strategy.advice();
    if (advice == nullptr || advice->limit == nullptr) {
        return "";
    }
    const std::string text = limit ? new_limit_text(*limit, header, *advice->limit, needs) : "";
    const std::string_view on_host = is_host(header.device) ? advice->on_host : "";
    return fmt::format("{}{}{}", text, text.empty() || on_host.empty() ? "" : " ", on_host);
}

} // namespace allocsim
