#include "traces/formats/snapshot/settings.hpp"

#include "traces/base/parameters.hpp"
#include "traces/formats/snapshot/stacks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim::snapshot {
namespace {

/// Snapshots have these only in the text of the setting.
void read_conf_text(std::string_view conf, RecordedSettings& settings) {
    constexpr auto kKeys =
        std::to_array<std::string_view>({"max_non_split_rounding_mb", "large_segment_size_mb",
                                         "per_process_memory_fraction", "expandable_segments_reserve"});
    for (const std::string_view item : split_items(conf)) {
        const std::size_t colon = item.find(':');
        const std::string_view key = trim(item.substr(0, colon));
        if (colon == std::string_view::npos || std::ranges::find(kKeys, key) == kKeys.end()) {
            continue;
        }
        const std::string_view value = trim(item.substr(colon + 1));
        settings.others[std::string(key)] = valid_text(value);
        if (const auto size = parse_scaled(value, raw(1_MiB)); key == "large_segment_size_mb" && size > 0U) {
            settings.large_segment_size = Bytes{size.value_or(0)};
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

bool has_only_ordinary_private_pools(const DeviceState& device) {
    SegmentKinds held;
    for (const Memory& memory : device.memory) {
        if (memory.pool != TextId::None) {
            held.note(memory.is_expandable);
        }
    }
    return held.ordinary && !held.expandable;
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
    const auto [conf, max_split, threshold, expandable, divisions] =
        pickle::RecordReader<5>(objects, "it",
                                {"PYTORCH_CUDA_ALLOC_CONF", "max_split_size", "garbage_collection_threshold",
                                 "expandable_segments", "roundup_power2_divisions"})
            .read(dict);
    if (is_given(conf)) {
        read_conf_text(objects.as_text(conf, "'PYTORCH_CUDA_ALLOC_CONF'"), settings);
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
        if (has_only_ordinary_private_pools(device)) {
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
    return fmt::format("caching{}{}", items.empty() ? "" : ":", fmt::join(items, ","));
}

} // namespace allocsim::snapshot
