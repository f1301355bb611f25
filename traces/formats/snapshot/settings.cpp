#include "traces/formats/snapshot/settings.hpp"

#include "traces/base/parameters.hpp"
#include "traces/formats/snapshot/stacks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim::snapshot {
namespace {

void read_conf_text(std::string_view conf, RecordedSettings& settings) {
    constexpr auto kOnlyInText =
        std::to_array<std::string_view>({"max_non_split_rounding_mb", "large_segment_size_mb",
                                         "per_process_memory_fraction", "expandable_segments_reserve"});
    constexpr auto kAlsoApart = std::to_array<std::string_view>(
        {"expandable_segments", "max_split_size_mb", "garbage_collection_threshold", "roundup_power2_divisions"});
    for (const std::string_view item : split_items(conf)) {
        const std::size_t colon = item.find(':');
        const std::string_view key = trim(item.substr(0, colon));
        if (colon == std::string_view::npos || std::ranges::count(kAlsoApart, key) > 0) {
            continue;
        }
        const std::string_view value = trim(item.substr(colon + 1));
        if (std::ranges::count(kOnlyInText, key) == 0) {
            settings.unmodelled.push_back(valid_text(fmt::format("{}:{}", key, value)));
            continue;
        }
        settings.others[std::string(key)] = valid_text(value);
        if (const auto size = parse_scaled(value, raw(1_MiB)); key == "large_segment_size_mb" && size > 0U) {
            settings.large_segment_size = Bytes{size.value_or(0)};
        }
        if (const auto reserve = torch::Reservation::parse(value); key == "expandable_segments_reserve" && reserve) {
            settings.reservation = reserve->size_on(std::nullopt);
        }
    }
}

torch::Rounding read_divisions(const pickle::Objects& objects, pickle::Value dict) {
    constexpr std::string_view kWhat = "'roundup_power2_divisions'";
    std::map<std::uint64_t, std::uint64_t> by_size{{1, 0}};
    objects.for_each_pair(dict, kWhat, [&](pickle::Value size, pickle::Value divisions) {
        const bool is_text = kind_of(size) == pickle::Kind::Text;
        by_size[is_text ? parse_digits(objects.as_text(size, kWhat)).value_or(0) : objects.as_unsigned(size, kWhat)] =
            objects.as_unsigned(divisions, kWhat);
    });
    std::string list = "[";
    for (const auto& [size, divisions] : by_size) {
        list += fmt::format("{}:{},", size, divisions);
    }
    return torch::Rounding::parse(list + ']');
}

/// Which kinds of segment some pools have, or had.
struct SegmentKinds {
    bool ordinary = false;
    bool expandable = false;

    void note(bool is_expandable) { (is_expandable ? expandable : ordinary) = true; }
};

/// The option is ignored where it is not supported, and can be changed mid-run, so what happened counts first.
bool grows_by_mapping(const DeviceState& device) {
    SegmentKinds grown;
    for (const HistoryEvent& event : device.history) {
        if ((event.action == Action::SegmentAlloc && event.pool == TextId::None) ||
            event.action == Action::SegmentMap) {
            grown.note(event.action == Action::SegmentMap);
        }
    }
    SegmentKinds held;
    for (const Memory& memory : device.memory) {
        if (memory.pool == TextId::None) {
            held.note(memory.is_expandable);
        }
    }
    for (const SegmentKinds& kinds : {grown, held}) {
        if (kinds.ordinary != kinds.expandable) {
            return kinds.expandable;
        }
    }
    return device.settings.is_expandable.value_or(held.expandable);
}

/// The private pools that have ordinary segments though the default pool's are expandable.
struct OrdinaryPools {
    std::set<TextId> pools;
    /// In early 2024 no private pool was expandable. Since then, only one with its own allocator is not.
    bool are_of_old_release = false;
};

OrdinaryPools find_ordinary_pools(const DeviceState& device) {
    OrdinaryPools found;
    bool is_recent = device.may_have_mem_pools;
    bool has_graph_pool = false;
    const auto note = [&](TextId pool, bool is_expandable) {
        is_recent = is_recent || (pool != TextId::None && is_expandable);
        if (pool != TextId::None && !is_expandable && found.pools.insert(pool).second) {
            has_graph_pool = has_graph_pool || device.is_graph_pool(pool);
        }
    };
    for (const Memory& memory : device.memory) {
        note(memory.pool, memory.is_expandable);
    }
    for (const HistoryEvent& event : device.history) {
        if (event.is_growth() || event.is_release()) {
            note(event.pool, event.action == Action::SegmentMap || event.action == Action::SegmentUnmap);
        }
    }
    found.are_of_old_release = !found.pools.empty() && (has_graph_pool || !is_recent);
    return found;
}

} // namespace

Bytes RecordedSettings::block_length(Bytes requested, Bytes room, const StartSegment& segment) const {
    const Bytes length = std::min(rounded(requested), room);
    const bool may_keep_surplus = !segment.is_small && segment.mapped.empty();
    return may_keep_surplus && (room - length <= torch::kLargestSurplus || length >= max_split_size) ? room : length;
}

RecordedSettings read_settings(const pickle::Objects& objects, pickle::Value dict) {
    RecordedSettings settings;
    if (!is_given(dict)) {
        return settings;
    }
    const auto [conf, xpu_conf, max_split, threshold, expandable, divisions] =
        pickle::RecordReader<6>(objects, "it",
                                {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF", "max_split_size",
                                 "garbage_collection_threshold", "expandable_segments", "roundup_power2_divisions"})
            .read(dict);
    if (is_given(conf)) {
        read_conf_text(objects.as_text(conf, "'PYTORCH_CUDA_ALLOC_CONF'"), settings);
    } else if (is_given(xpu_conf)) {
        read_conf_text(objects.as_text(xpu_conf, "'PYTORCH_ALLOC_CONF'"), settings);
        settings.platform = is_given(max_split) ? Platform::Cuda : Platform::Xpu;
    }

    if (is_given(max_split) && !objects.is_negative(max_split)) {
        settings.max_split_size = Bytes{objects.as_unsigned(max_split, "'max_split_size'")};
    }
    if (const double share = is_given(threshold) ? objects.as_float(threshold, "'garbage_collection_threshold'") : 0;
        share > 0) {
        settings.others["garbage_collection_threshold"] = fmt::format("{}", share);
    }
    if (is_given(expandable)) {
        settings.is_expandable = objects.as_boolean(expandable, "'expandable_segments'");
    }
    if (is_given(divisions)) {
        settings.rounding = read_divisions(objects, divisions);
    }
    return settings;
}

std::string recorded_allocator(const DeviceState& device) {
    const RecordedSettings& settings = device.settings;
    std::vector<std::string> items;
    if (grows_by_mapping(device)) {
        items.emplace_back("expandable_segments=True");
        if (find_ordinary_pools(device).are_of_old_release) {
            items.emplace_back("expandable_private_pools=False");
        }
    }
    if (settings.max_split_size < Bytes{kMaxUint64 / 2}) {
        items.push_back(fmt::format("max_split_size_mb={}", raw(settings.max_split_size) / raw(1_MiB)));
    }
    if (const std::string divisions = settings.rounding.text(); divisions != "0") {
        items.push_back("roundup_power2_divisions=" + divisions);
    }
    for (const auto& [key, value] : settings.others) {
        items.push_back(fmt::format("{}={}", key, value));
    }
    if (settings.platform != Platform::Cuda) {
        items.emplace_back(settings.platform == Platform::Xpu ? "platform=xpu" : "platform=ascend");
    }
    return fmt::format("caching{}{}", items.empty() ? "" : ":", fmt::join(items, ","));
}

std::set<TextId> pools_with_own_allocator(const DeviceState& device) {
    const OrdinaryPools ordinary = grows_by_mapping(device) ? find_ordinary_pools(device) : OrdinaryPools{};
    return ordinary.are_of_old_release ? std::set<TextId>{} : ordinary.pools;
}

std::vector<std::string> settings_warnings(const DeviceState& device) {
    std::vector<std::string> warnings;
    if (std::ranges::count(device.settings.unmodelled, "backend:cudaMallocAsync") > 0) {
        warnings.emplace_back("it was recorded under backend:cudaMallocAsync, which is not modelled; every figure but "
                              "the recording's own is for backend:native");
    }
    if (device.settings.is_expandable == true && !device.memory.empty() && !grows_by_mapping(device)) {
        warnings.emplace_back("expandable_segments:True was set, but no such segment was made: the platform lacks "
                              "them, or the option was set late");
    }
    return warnings;
}

} // namespace allocsim::snapshot
