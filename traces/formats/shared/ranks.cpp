#include "traces/formats/shared/ranks.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/unique_ids.hpp"
#include "traces/model/devices.hpp"

namespace allocsim {
namespace {

/// Each trace lists the names of all.
constexpr std::size_t kMostRankDevices = 2048;

} // namespace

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
    if (traces.size() > kMostRankDevices) {
        throw InputError("its ranks have more than " + count_of(kMostRankDevices, "device") + ", the limit; split it");
    }
    Recording joined;
    // Not `choose_devices`, whose limit is on work that is done by now: a job may have more ranks.
    const std::size_t best = choose_device(devices, options.device);
    for (std::size_t index = 0; index < traces.size(); ++index) {
        if (options.every_device ? !device_matches(names[index], options.device) : index != best) {
            continue;
        }
        LoadedTrace& loaded = joined.traces.emplace_back(std::move(traces[index]));
        if (ranks.size() > 1) {
            loaded.devices = names;
        }
    }
    return joined;
}

} // namespace allocsim
