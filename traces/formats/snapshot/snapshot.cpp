#include "traces/formats/snapshot/snapshot.hpp"

#include "traces/formats/snapshot/ages.hpp"
#include "traces/formats/snapshot/rewind.hpp"

namespace allocsim {
namespace snapshot {
namespace {

/// Writes a history, which is known to be sound, as a trace's events.
class HistoryWriter {
public:
    HistoryWriter(const Recording& recording, TraceBuilder& builder) : recording_(recording), builder_(builder) {}

    void add_alloc(const NewBlock& block) {
        const Slot slot = builder_.alloc(block);
        if (block.address) {
            live_[raw(*block.address)] = slot;
        }
    }

    void add_history() {
        const std::span<const HistoryEvent> history = recording_.history;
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
            const Label label = recording_.labels[event.label];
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
            add_call(DriverCall::Reserve, event);
            break;
        case Action::SegmentFree:
            add_call(DriverCall::Release, event);
            break;
        case Action::SegmentMap:
            add_call(DriverCall::Map, event);
            break;
        case Action::SegmentUnmap:
            add_call(DriverCall::Unmap, event);
            break;
        case Action::FreeRequested:
        case Action::Other:
            break;
        }
    }

    void add_call(DriverCall call, const HistoryEvent& event) {
        builder_.driver_call(call, event.range.address, event.range.size, event.queue);
    }

    void mark_until(Nanos time) {
        for (; marks_ < recording_.annotations.size() && recording_.annotations[marks_].time <= time; ++marks_) {
            builder_.advance_to(saturating_sub(recording_.annotations[marks_].time, origin_));
            builder_.mark(recording_.annotations[marks_].name);
        }
    }

    const Recording& recording_;
    TraceBuilder& builder_;
    /// By address.
    IntMap<Slot> live_;
    Nanos origin_;
    std::size_t marks_ = 0;
    std::uint64_t requests_ = 0;
};

} // namespace
} // namespace snapshot

LoadedTrace read_snapshot(Input& input, std::string_view device) {
    TraceBuilder builder;
    snapshot::Recording recording = snapshot::read_recording(input, device, builder);
    LoadedTrace loaded{.trace = {}, .format = "pytorch-snapshot", .devices = std::move(recording.devices)};
    if ((!input.window().empty() || input.extend()) && input.window().starts_with('\x80')) {
        loaded.warnings.emplace_back("another pickle follows the snapshot, and is not read");
    }
    // An archive's checksum is at its end.
    input.check_archive();

    snapshot::Rewound rewound = snapshot::rewind(recording, builder);
    builder.header().allocator = snapshot::recorded_allocator(recording);
    if (recording.device_free) {
        builder.header().capacity = saturating_add(rewound.reserved_at_first_oom, *recording.device_free);
    }
    snapshot::learn_ages(rewound.start, recording);
    builder.header().start = std::move(rewound.start);
    std::ranges::stable_sort(recording.annotations, {}, &snapshot::Annotation::time);

    snapshot::HistoryWriter writer(recording, builder);
    for (const NewBlock& block : rewound.allocs) {
        writer.add_alloc(block);
    }
    writer.add_history();
    loaded.trace = std::move(builder).finish();
    return loaded;
}

} // namespace allocsim
