#include "traces/formats/snapshot/snapshot.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/shared/ranks.hpp"
#include "traces/formats/snapshot/ages.hpp"
#include "traces/formats/snapshot/collection.hpp"
#include "traces/formats/snapshot/rewind.hpp"

namespace allocsim {
namespace snapshot {
namespace {

/// Writes a history, which is known to be sound, as a trace's events.
class HistoryWriter {
public:
    explicit HistoryWriter(DeviceState& device) : device_(device), builder_(device.builder) {}

    void add_alloc(const NewBlock& block) {
        const Slot slot = builder_.alloc(block);
        if (block.address) {
            live_[raw(*block.address)] = slot;
        }
    }

    void add_history() {
        const std::span<const HistoryEvent> history = device_.history;
        const auto first =
            std::ranges::find_if(history, [](const HistoryEvent& event) { return event.time > Nanos{}; });
        origin_ = first != history.end() ? first->time : Nanos{kMaxUint64};
        for (std::size_t index = 0; index < history.size(); ++index) {
            const HistoryEvent& event = history[index];
            mark_until(event.time);
            builder_.advance_to(saturating_sub(event.time, origin_));
            add_event(event);
            // The trim follows its releases, as an alloc follows its growth.
            const bool run_goes_on = index + 1 < history.size() && history[index + 1].is_release() &&
                                     history[index + 1].releaser == event.releaser;
            if (event.is_release() && event.releaser == Releaser::Program && !run_goes_on) {
                builder_.trim();
            }
        }
        mark_until(Nanos{kMaxUint64});
    }

private:
    void add_event(const HistoryEvent& event) {
        switch (event.action) {
        case Action::Alloc:
        case Action::Oom: {
            const Label label = device_.labels[event.label];
            const bool failed = event.action == Action::Oom;
            add_alloc({.name = {.value = ++requests_},
                       .size = event.range.size,
                       .queue = event.queue,
                       .detail = {.tag = label.tag, .pool = event.pool, .stack = label.stack},
                       .address = failed ? std::nullopt : std::optional{event.range.address},
                       .failed = failed});
            break;
        }
        case Action::FreeCompleted:
            if (const std::optional<Slot> slot = live_.take(raw(event.range.address))) {
                builder_.free(*slot, builder_.queue_of(*slot));
            }
            break;
        case Action::SegmentAlloc:
        case Action::SegmentFree:
            builder_.driver_call(event.is_growth() ? DriverCall::Reserve : DriverCall::Release, event.range.address,
                                 event.range.size, event.queue);
            break;
        case Action::SegmentMap:
        case Action::SegmentUnmap:
            builder_.driver_call(event.is_growth() ? DriverCall::Map : DriverCall::Unmap, event.range.address,
                                 event.range.size, event.queue);
            break;
        case Action::FreeRequested:
        case Action::Other:
            break;
        }
    }

    void mark_until(Nanos time) {
        for (; marks_ < device_.annotations.size() && device_.annotations[marks_].time <= time; ++marks_) {
            builder_.advance_to(saturating_sub(device_.annotations[marks_].time, origin_));
            builder_.mark(device_.annotations[marks_].name);
        }
    }

    const DeviceState& device_;
    TraceBuilder& builder_;
    /// By address.
    IntMap<Slot> live_;
    Nanos origin_;
    std::size_t marks_ = 0;
    std::uint64_t requests_ = 0;
};

Trace trace_of(DeviceState device) {
    TraceBuilder& builder = device.builder;
    Rewound rewound = rewind(device);
    builder.header().allocator = recorded_allocator(device);
    if (device.device_free) {
        builder.header().capacity = saturating_add(rewound.reserved_at_first_oom, *device.device_free);
    }
    learn_ages(rewound.start, device);
    builder.header().start = std::move(rewound.start);
    std::ranges::stable_sort(device.annotations, {}, &Annotation::time);

    HistoryWriter writer(device);
    for (const NewBlock& block : rewound.allocs) {
        writer.add_alloc(block);
    }
    writer.add_history();
    return std::move(builder).finish();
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
            const auto convert = [&] { return trace_of(std::move(device)); };
            recording.traces.push_back(
                {.trace = ranks_.size() > 1 ? at_place(name, convert) : convert(), .devices = devices.all_names});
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
