#include "strategies/models/bfc/advice.hpp"

#include "strategies/models/registry.hpp"
#include "traces/model/devices.hpp"
#include "traces/model/trace.hpp"

#include <fmt/format.h>

namespace allocsim::bfc {
namespace {

constexpr std::string_view kPartitioningKey = "spatial-partitioning";

bool allows_growth(const StrategyChoice& strategy) { return strategy.settings().flag("allow-growth"); }

/// On the CPU the allocator always grows, so a limit that was found for one that does not would not hold there.
bool has_host_limit(const StrategyChoice& strategy, const TraceHeader& header) {
    return is_host(header.device) && allows_growth(strategy);
}

/// To three significant digits, rounded up. XLA's own rounding of a limit does not count.
std::optional<std::string> share_text(Bytes limit, Bytes gpu) {
    constexpr std::uint64_t kFinest = 1'000'000;
    const auto share_in = [&](std::uint64_t parts) {
        return saturate((Uint128{raw(limit)} * parts * 10 / raw(gpu) + 8) / 10);
    };
    std::uint64_t parts = 1000;
    while (share_in(parts) < 100 && parts < kFinest) {
        parts *= 10;
    }
    const std::uint64_t share = share_in(parts);
    return share > 0 && share <= parts
               ? std::optional{fmt::format("{}", static_cast<double>(share) / static_cast<double>(parts))}
               : std::nullopt;
}

std::vector<Variable> jax_variables(const StrategyChoice& strategy, const TraceHeader& /*header*/,
                                    const std::optional<Allotment>& allotment) {
    std::vector<Variable> variables{{"XLA_PYTHON_CLIENT_PREALLOCATE", allows_growth(strategy) ? "false" : "true"}};
    if (const auto share = allotment && allotment->gpu && *allotment->gpu > 0_B
                               ? share_text(allotment->limit, *allotment->gpu)
                               : std::nullopt) {
        variables.push_back({"XLA_PYTHON_CLIENT_MEM_FRACTION", *share});
    }
    // Releases without the two-ended pool refuse the flag, so it is only for a user who has asked for this.
    if (strategy.names(kPartitioningKey) && strategy.settings().choice(kPartitioningKey) == "off") {
        variables.push_back({"XLA_FLAGS", "--xla_gpu_enable_allocator_spatial_partitioning=false"});
    }
    return variables;
}

std::vector<Variable> tensorflow_variables(const StrategyChoice& strategy, const TraceHeader& header,
                                           const std::optional<Allotment>& allotment) {
    std::vector<Variable> variables{{"TF_FORCE_GPU_ALLOW_GROWTH", allows_growth(strategy) ? "true" : "false"}};
    if (has_host_limit(strategy, header) && allotment) {
        const Bytes limit = round_up(allotment->limit, 1_MiB).value_or(allotment->limit);
        variables.push_back({"TF_CPU_BFC_MEM_LIMIT_IN_MB", std::to_string(raw(limit) / raw(1_MiB))});
    }
    if (!is_host(header.device) && strategy.names("garbage-collection") &&
        !strategy.settings().flag("garbage-collection")) {
        variables.push_back({"TF_ENABLE_GPU_GARBAGE_COLLECTION", "false"});
    }
    return variables;
}

std::vector<std::string> growth_values(const StrategyChoice& /*fixed*/, std::string_view key, Bytes /*largest*/) {
    return key == "allow-growth" ? std::vector<std::string>{"false"} : std::vector<std::string>{};
}

/// A roomy pool places blocks alike with one end and with two, so its recording does not show which it had.
std::string_view jax_other_release(const StrategyChoice& strategy) {
    return allows_growth(strategy) || strategy.names(kPartitioningKey) ? "" : "spatial-partitioning=lower";
}

constexpr std::string_view kRoundingRemedy =
    "This allocator gives a request a whole free chunk of up to twice its size, and another setting may leave it other "
    "chunks; allocsim tune searches them.";

const LimitAdvice jax_limit{.unit = [](const StrategyChoice& /*strategy*/, const TraceHeader& /*header*/,
                                       std::optional<Bytes> gpu) { return Bytes{raw(gpu.value_or(0_B)) / 100}; },
                            .usual_percent = 75,
                            .origin = [](const TraceHeader& /*header*/) -> std::string_view {
                                return "XLA_PYTHON_CLIENT_MEM_FRACTION sets it as a share of the GPU, by default 0.75";
                            }};

const LimitAdvice tensorflow_limit{
    .unit = [](const StrategyChoice& strategy, const TraceHeader& header,
               std::optional<Bytes> /*gpu*/) { return has_host_limit(strategy, header) ? 1_MiB : 0_B; },
    .origin = [](const TraceHeader& header) -> std::string_view {
        return is_host(header.device) ? "TF_CPU_BFC_MEM_LIMIT_IN_MB sets it"
                                      : "unless the program sets one, it is nearly all that was free on the GPU when "
                                        "TensorFlow started";
    }};

const Advice jax_advice{.framework = "JAX",
                        .variables = jax_variables,
                        .values_to_try = growth_values,
                        .other_release = jax_other_release,
                        .limit = &jax_limit,
                        .rounding_remedy = kRoundingRemedy,
                        .how_to_record =
                            "run the program inside jax.profiler.trace(FOLDER), from before its first array"};

const Advice tensorflow_advice{
    .framework = "TensorFlow",
    .variables = tensorflow_variables,
    .values_to_try = growth_values,
    .limit = &tensorflow_limit,
    .rounding_remedy = kRoundingRemedy,
    .how_to_record = "call tf.profiler.experimental.start(FOLDER) before the first tensor, and stop() even after the "
                     "failure",
    .on_host = "This was recorded on the CPU, where the allocator always grows. TF_FORCE_GPU_ALLOW_GROWTH is for the "
               "same requests on a GPU."};

} // namespace

const Advice* advice_for(const Settings& settings) {
    const std::string_view framework = settings.choice("framework");
    if (framework == "none") {
        return nullptr;
    }
    return framework == "jax" ? &jax_advice : &tensorflow_advice;
}

} // namespace allocsim::bfc
