#pragma once

#include "sim/studies/fuzz/campaign.hpp"
#include "sim/studies/fuzz/finding.hpp"
#include "sim/studies/shared/notice.hpp"
#include "sim/studies/shared/prepared_trace.hpp"

namespace allocsim {

/// One strategy's fuzzing.
struct FuzzResult {
    Campaign campaign;
    std::optional<Finding> finding{};
};

struct FuzzRequest {
    /// If there are none: all that are built in.
    std::vector<StrategyChoice> strategies{};
    std::optional<StrategyChoice> against{};
    bool any_refusal = false;
    /// Recordings to make the short runs from.
    std::vector<TraceSource> from{};
    /// Its duration is for all the strategies together.
    CampaignOptions options{};
    /// Told of each result at once, since the next may take hours.
    std::function<void(const FuzzResult&)> on_result{};
};

struct Fuzzing {
    std::uint64_t seed = 0;
    ShardStamp stamp;
    std::vector<FuzzResult> results{};
};

/// Whether a short trace breaks a strategy. Throws InputError or MachineError.
Fuzzing study(const FuzzRequest& request, const Listener& listener = {});

} // namespace allocsim
