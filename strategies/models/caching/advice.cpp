#include "strategies/models/caching/advice.hpp"

#include "strategies/models/caching/options.hpp"
#include "strategies/models/registry.hpp"
#include "traces/model/trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace allocsim::caching {
namespace {

bool is_model_key(std::string_view key) {
    return key == "tie" || key == "expandable_private_pools" || key == "collection_start" || key == "platform";
}

/// From 24, since older releases refuse 20. Beyond the largest segment a limit changes nothing.
std::vector<std::string> split_limits(Bytes largest_request) {
    constexpr std::uint64_t kMostMib = 65536;
    const std::uint64_t largest_segment =
        std::clamp<std::uint64_t>(raw(largest_request) / raw(1_MiB), 64, kMostMib) * 2;
    std::vector<std::string> limits;
    for (std::uint64_t power = std::bit_floor(largest_segment); power >= 32; power /= 2) {
        limits.push_back(std::to_string(power));
        limits.push_back(std::to_string(power / 4 * 3));
    }
    return limits;
}

std::string_view conf_variable(const StrategyChoice& strategy) {
    constexpr auto kVariables =
        std::to_array<std::string_view>({"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF", "PYTORCH_NPU_ALLOC_CONF"});
    return kVariables.at(raw(platform_of(strategy.settings())));
}

std::string alloc_conf(const StrategyChoice& strategy) {
    const std::vector<Parameter>& declared = strategy.info().parameters;
    const Settings& settings = strategy.settings();
    std::vector<std::string> items;
    for (const std::string_view item : spec_items(strategy.as_written())) {
        const std::string_view key = spec_key(item);
        std::string value(trim(item.substr(item.find_first_of("=:") + 1)));
        if (const auto parameter = std::ranges::find(declared, key, &Parameter::name); parameter != declared.end()) {
            // PyTorch has no word for "unset", and none of our other spellings, such as `false` or `1k`.
            const bool is_default = settings.text(key) == parameter->default_value;
            if (is_model_key(key) || (is_default && parameter->kind != Parameter::Kind::Flag)) {
                continue;
            }
            value = parameter->kind == Parameter::Kind::Text ? value : settings.text(key);
        }
        items.push_back(fmt::format("{}:{}", key, value));
    }
    return fmt::format("{}", fmt::join(items, ","));
}

/// With the user's settings that do not affect placement.
std::vector<Variable> conf_line(const StrategyChoice& strategy, const TraceHeader& header,
                                const std::optional<Allotment>& /*allotment*/) {
    std::string value = alloc_conf(strategy);
    for (const std::string_view item : split_items(header.facts.other_settings)) {
        if (!strategy.names(item)) {
            value += fmt::format("{}{}", value.empty() ? "" : ",", printable(item));
        }
    }
    return {{conf_variable(strategy), value}};
}

std::vector<std::string> advisable_values(const StrategyChoice& fixed, std::string_view key, Bytes largest_request) {
    const Platform platform = platform_of(fixed.settings());
    // Only these are known to be in every release of torch_npu.
    const bool is_doubtful = platform == Platform::Ascend && key != "expandable_segments" && key != "max_split_size_mb";
    if (!has_key(platform, key) || is_doubtful) {
        return {};
    }
    if (key == "expandable_segments") {
        return {"True"};
    }
    if (key == "max_split_size_mb") {
        return split_limits(largest_request);
    }
    if (key == "max_non_split_rounding_mb") {
        return {"64", "256", "1024"};
    }
    if (key == "large_segment_size_mb") {
        return {"16", "12", "24", "32", "64"};
    }
    if (key == "roundup_power2_divisions") {
        return {"4", "8", "2", "16", "32"};
    }
    return key == "garbage_collection_threshold" ? std::vector<std::string>{"0.8", "0.6", "0.9"}
                                                 : std::vector<std::string>{};
}

/// PyTorch 2.1 lacks these.
bool is_recent_key(std::string_view key) {
    return key == "max_non_split_rounding_mb" || key == "large_segment_size_mb";
}

/// Releases until 2024 can crash under these settings when the device is full.
bool troubles_old_releases(const StrategyChoice& strategy) {
    const Settings& settings = strategy.settings();
    return settings.flag("expandable_segments") && settings.is_set("max_split_size_mb");
}

std::string_view key_that_would_trouble(const StrategyChoice& fixed) {
    const Settings& settings = fixed.settings();
    if (settings.is_set("max_split_size_mb") && !fixed.names("expandable_segments")) {
        return "expandable_segments";
    }
    const bool may_split = has_key(platform_of(settings), "max_split_size_mb") && !fixed.names("max_split_size_mb");
    return settings.flag("expandable_segments") && may_split ? "max_split_size_mb" : "";
}

} // namespace

const Advice advice{.framework = "PyTorch",
                    .variables = conf_line,
                    .items_in = conf_items,
                    .values_to_try = advisable_values,
                    .is_recent_key = is_recent_key,
                    .is_risky = troubles_old_releases,
                    .risky_addition = key_that_would_trouble,
                    .risk = "expandable segments with max_split_size_mb can crash releases of early 2024"};

} // namespace allocsim::caching
