#include "traces/formats/shared/ranks.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/shared/unique_ids.hpp"
#include "traces/model/devices.hpp"

namespace allocsim {

Recording join_ranks(std::vector<RankRecording> ranks, const ReadOptions& options) {
    std::vector<LoadedTrace> traces;
    std::vector<RecordedDevice> devices;
    std::vector<std::string> names;
    UniqueIds labels;
    for (RankRecording& rank : ranks) {
        const std::string label = labels.claim(printable(folded(rank.name)));
        for (LoadedTrace& loaded : rank.recording.traces) {
            std::string& device = loaded.trace.header.device;
            if (ranks.size() > 1) {
                device.insert(0, device.empty() ? label : label + ':');
            }
            const bool has_failure = std::ranges::any_of(loaded.trace.events, &Event::failed);
            devices.push_back({device, loaded.trace.events.size() - loaded.trace.start_blocks, has_failure});
            names.push_back(device);
            traces.push_back(std::move(loaded));
        }
    }
    // Snapshots without a history go by what they hold.
    if (std::ranges::all_of(devices, [](const RecordedDevice& device) { return device.events == 0; })) {
        for (std::size_t index = 0; index < devices.size(); ++index) {
            const std::optional<StartState>& start = traces[index].trace.header.start;
            devices[index].events = start ? raw(start->reserved()) : 0;
        }
    }
    Recording joined;
    for (const std::size_t chosen : choose_devices(devices, options.device, options.every_device)) {
        LoadedTrace& loaded = joined.traces.emplace_back(std::move(traces[chosen]));
        if (ranks.size() > 1) {
            loaded.devices = names;
        }
    }
    return joined;
}

} // namespace allocsim
