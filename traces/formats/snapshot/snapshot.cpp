#include "traces/formats/snapshot/snapshot.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/shared/ranks.hpp"
#include "traces/formats/snapshot/ages.hpp"
#include "traces/formats/snapshot/collection.hpp"
#include "traces/formats/snapshot/history_writer.hpp"
#include "traces/formats/snapshot/pinned_memory.hpp"
#include <fmt/ranges.h>

namespace allocsim {
namespace snapshot {
namespace {

std::vector<RecordedPool> recorded_pools(const DeviceState& device, const Rewound& rewound) {
    std::map<std::string, PoolTraits> by_name;
    for (const TextId pool : rewound.captured_pools) {
        by_name[device.builder.text_of(pool)].is_captured = true;
    }
    for (const TextId pool : pools_with_own_allocator(device)) {
        by_name[device.builder.text_of(pool)].has_own_allocator = true;
    }
    std::vector<RecordedPool> pools;
    pools.reserve(by_name.size());
    for (const auto& [name, traits] : by_name) {
        pools.push_back({name, traits});
    }
    return pools;
}

LoadedTrace trace_of(DeviceState device) {
    Rewound rewound = rewind(device);
    TraceHeader& header = device.builder.header();
    header.allocator = recorded_allocator(device);
    header.facts.other_settings = fmt::format("{}", fmt::join(device.settings.unmodelled, ","));
    header.facts.pools = recorded_pools(device, rewound);
    if (rewound.start && rewound.reserved_at_last_oom) {
        header.capacity = saturating_add(*rewound.reserved_at_last_oom, device.last_device_free);
        const Bytes first = saturating_add(rewound.reserved_at_first_oom, device.first_device_free.value_or(0_B));
        header.facts.first_capacity = first != header.capacity ? std::optional{first} : std::nullopt;
    }
    if (rewound.start) {
        learn_ages(*rewound.start, device);
    }
    write_history(device, rewound);
    header.start = std::move(rewound.start);
    std::ranges::move(settings_warnings(device), std::back_inserter(rewound.warnings));
    return {.trace = std::move(device.builder).finish(), .warnings = std::move(rewound.warnings)};
}

bool is_pickle(std::string_view head) { return head.starts_with('\x80'); }

bool is_web_page(std::string_view head) {
    const std::string lower = to_lower(trim(head).starts_with('<') ? head : "");
    return lower.find("<html") != std::string::npos || lower.find("<script") != std::string::npos;
}

Recording read_pickle_or_page(Input& input, const ReadOptions& options) {
    SnapshotReader reader(options);
    if (is_pickle(input.window())) {
        reader.read_pickles(input);
    } else {
        read_viz_page(input, reader);
    }
    return std::move(reader).finish();
}

} // namespace

void SnapshotReader::read_pickles(Input& input, bool may_have_others) {
    for (bool more = true; more;) {
        pickle::Objects objects;
        const pickle::Value top = pickle::parse(input, objects);
        more = (!input.window().empty() || input.extend()) && is_pickle(input.window());
        const std::vector<FoundSnapshot> found = find_snapshots(objects, top);
        has_several_ = has_several_ || may_have_others || more || found.size() > 1;
        // The older `torch.save` puts other pickles around its object, the last an empty list.
        if (found.empty() && !has_several_) {
            ranks_.emplace_back("", read_devices(objects, top, options_));
        }
        for (const auto& [place, value] : found) {
            const std::string name = place.empty() ? "rank" + std::to_string(ranks_.size()) : place;
            const auto read = [&, snapshot = value] {
                return read_devices(objects, snapshot, has_several_ ? ReadOptions{.every_device = true} : options_);
            };
            ranks_.emplace_back(name, place.empty() && ranks_.empty() ? read() : at_place(name, read));
        }
    }
    // An archive's checksum is at its end.
    input.check_archive();
}

Recording SnapshotReader::finish() && {
    if (ranks_.empty()) {
        throw InputError(std::string(kNotASnapshot));
    }
    if (std::ranges::all_of(ranks_, [](const auto& rank) { return rank.second.states.empty(); })) {
        throw InputError("the snapshot is empty: PyTorch held no GPU memory when it was taken");
    }
    std::vector<RankRecording> recordings;
    for (auto& [name, devices] : ranks_) {
        Recording& recording = recordings.emplace_back(RankRecording{name, {}}).recording;
        for (DeviceState& device : devices.states) {
            const auto convert = [&] {
                return device.is_host ? trace_of_host(std::move(device)) : trace_of(std::move(device));
            };
            recording.traces.push_back(ranks_.size() > 1 ? at_place(name, convert) : convert());
            recording.traces.back().devices = devices.all_names;
        }
    }
    return has_several_ ? join_ranks(std::move(recordings), options_) : std::move(recordings.front().recording);
}

} // namespace snapshot

Format snapshot_format() {
    using namespace snapshot;
    return {.name = "pytorch-snapshot",
            .title = "PyTorch snapshots",
            .sniff = {.start = [](std::string_view head) { return is_pickle(head) || is_web_page(head); }},
            .read = read_pickle_or_page};
}

} // namespace allocsim
