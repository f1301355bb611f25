#include "sim/studies/shared/recorded_variant.hpp"

#include "sim/analysis/fidelity.hpp"
#include "sim/engine/devices/capacity.hpp"
#include "sim/engine/devices/playback_device.hpp"
#include "sim/engine/engine.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Bounds the search for a hidden size to about a second.
constexpr std::size_t kMostEventsSearched = 20'000'000;

Fidelity fidelity_under(const Trace& trace, const StrategyChoice& strategy,
                        FidelityCheck::Until until = FidelityCheck::Until::End) {
    PlaybackDevice device(trace, 1_B, usable_capacity(trace.header, std::nullopt));
    FidelityCheck check(trace, until);
    run_as_recorded(trace, strategy, device, {}, std::array<RunObserver*, 1>{&check});
    return check.result();
}

/// The strategy with the hidden size under which the replay follows the recording longest.
std::optional<StrategyChoice> with_hidden_size(const Trace& trace, const StrategyChoice& recorded) {
    const HiddenSize& hidden = recorded.info().hidden_size;
    std::optional<StrategyChoice> best;
    std::size_t furthest = 0;
    std::size_t searched = 0;
    for (const Bytes size : hidden.candidates(trace)) {
        StrategyChoice candidate = recorded.with(fmt::format("{}={}", hidden.key, raw(size)));
        const std::optional<Difference> difference =
            fidelity_under(trace, candidate, FidelityCheck::Until::Difference).first_difference;
        if (!difference) {
            return candidate;
        }
        if (difference->event > furthest) {
            furthest = difference->event;
            best = candidate;
        }
        if (searched += trace.start_blocks + difference->event; searched > kMostEventsSearched) {
            break;
        }
    }
    return best;
}

} // namespace

bool follows_recording(const Trace& trace, const StrategyChoice& strategy) {
    return !fidelity_under(trace, strategy, FidelityCheck::Until::Difference).first_difference;
}

StrategyChoice fit_to_recording(const Trace& trace, const StrategyChoice& recorded) {
    const auto merit = [](const Fidelity& fidelity) {
        return std::pair{!fidelity.first_difference, fidelity.allocs_matched + fidelity.driver_events_matched};
    };
    StrategyChoice best = recorded;
    Fidelity best_fidelity = fidelity_under(trace, recorded);
    const auto consider = [&](const StrategyChoice& candidate) {
        if (const Fidelity fidelity = fidelity_under(trace, candidate); merit(fidelity) > merit(best_fidelity)) {
            best = candidate;
            best_fidelity = fidelity;
        }
    };
    std::vector<StrategyChoice> variants{recorded};
    for (const std::string_view variant : recorded.info().unrecorded_variants) {
        if (best_fidelity.first_difference && !recorded.names(variant)) {
            consider(variants.emplace_back(recorded.with(variant)));
        }
    }
    if (const HiddenSize& hidden = recorded.info().hidden_size;
        hidden.candidates != nullptr && recorded.names(hidden.setting) && !recorded.names(hidden.key)) {
        for (const StrategyChoice& variant : variants) {
            if (const auto sized = best_fidelity.first_difference ? with_hidden_size(trace, variant) : std::nullopt) {
                consider(*sized);
            }
        }
    }
    return best;
}

} // namespace allocsim
