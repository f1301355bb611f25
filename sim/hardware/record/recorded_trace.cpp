#include "sim/hardware/record/recorded_trace.hpp"

#include "sim/hardware/record/process_blocks.hpp"
#include "traces/base/quantities.hpp"

#include <queue>

namespace allocsim {
namespace {

bool is_synchronisation(const raw_log::Record& record) { return record.kind >= raw_log::Kind::StreamDone; }

/// Plays one process's log into a device's trace, a record at a time, and then the process's end.
class LogPlayer {
public:
    LogPlayer(DeviceTrace& trace, const ProcessLog& log, const std::string& tag_suffix)
        : log_(log), streams_(trace, log), blocks_(trace, log, streams_, tag_suffix) {
        for (std::size_t index = 0; index < log.records.size(); ++index) {
            if (is_synchronisation(log.records[index]) && log.records[index].since < index) {
                overlapping_calls_.emplace(log.records[index].since, index);
            }
        }
    }

    [[nodiscard]] bool has_records() const { return next_ < log_.records.size(); }

    [[nodiscard]] Nanos next_time() const {
        return has_records() ? Nanos{log_.records[next_].time}
                             : std::max(log_.last_seen, Nanos{log_.records.back().time});
    }

    void play_record() {
        const auto [first, last] = overlapping_calls_.equal_range(next_);
        for (auto call = first; call != last; ++call) {
            awaited_[call->second] = streams_.awaited_by(log_.records[call->second]);
        }
        play(log_.records[next_]);
        ++next_;
    }

    /// For one context, or for the whole process.
    void end(std::optional<std::uint64_t> context) {
        streams_.signal(streams_.unfinished(context));
        blocks_.free_all(context);
    }

private:
    void play(const raw_log::Record& record) {
        using raw_log::Kind;
        switch (record.kind) {
        case Kind::Alloc:
        case Kind::Failure:
            blocks_.request(record);
            break;
        case Kind::Free:
        case Kind::FreeAsync:
            if (const std::optional<std::uint64_t> context = blocks_.free(record)) {
                awaited_[next_] = streams_.unfinished(context);
            }
            break;
        case Kind::Freed:
            signal_awaited(record.since);
            break;
        case Kind::Map:
            blocks_.map(record);
            break;
        case Kind::Retain:
            blocks_.retain(record);
            break;
        case Kind::Unmap:
            blocks_.unmap(record);
            break;
        case Kind::Release:
            blocks_.release(record);
            break;
        case Kind::Trim:
            blocks_.trim(record);
            break;
        case Kind::NewStream:
            streams_.create_stream(record);
            break;
        case Kind::RecordEvent:
            streams_.record_event(record);
            break;
        case Kind::ForgetEvent:
            streams_.forget_event(record);
            break;
        case Kind::WaitEvent:
            streams_.wait_for_event(record);
            break;
        case Kind::BeginCapture:
            streams_.begin_capture(record);
            break;
        case Kind::EndCapture:
            streams_.end_capture(record);
            break;
        case Kind::EndContext:
            end(record.context);
            break;
        default:
            if (is_synchronisation(record) && !signal_awaited(next_)) {
                streams_.signal(streams_.awaited_by(record));
            }
        }
    }

    /// Returns whether anything was noted for the call at that position.
    bool signal_awaited(std::size_t position) {
        const std::optional<StreamOrder::Clock> clock = awaited_.take(position);
        if (clock) {
            streams_.signal(*clock);
        }
        return clock.has_value();
    }

    const ProcessLog& log_;
    StreamOrder streams_;
    ProcessBlocks blocks_;
    std::size_t next_ = 0;
    /// A synchronisation does not cover what other threads submit while it waits. From where each such call began to
    /// where it is logged.
    std::multimap<std::size_t, std::size_t> overlapping_calls_;
    /// What the calls in progress wait for, by their position.
    IntMap<StreamOrder::Clock> awaited_;
};

/// Plays the records of all in order of time. What is live at the last of them stays live.
void interleave(std::deque<LogPlayer>& players, TraceBuilder& builder) {
    using Turn = std::pair<Nanos, std::size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (std::size_t index = 0; index < players.size(); ++index) {
        turns.emplace(players[index].next_time(), index);
    }
    Nanos start;
    for (std::size_t with_records = players.size(); with_records > 0;) {
        const auto [time, index] = turns.top();
        turns.pop();
        start = builder.empty() ? time : start;
        builder.advance_to(saturating_sub(time, start));
        LogPlayer& player = players[index];
        if (!player.has_records()) {
            player.end(std::nullopt);
            continue;
        }
        player.play_record();
        with_records -= player.has_records() ? 0U : 1U;
        turns.emplace(player.next_time(), index);
    }
}

} // namespace

std::vector<RecordedDevice> recorded_devices(std::span<const ProcessLog> logs) {
    std::map<std::string, RecordedDevice> by_name;
    for (const ProcessLog& log : logs) {
        std::map<std::uint16_t, RecordedDevice*> by_number;
        for (const raw_log::Record& record : log.records) {
            const bool has_failed = record.kind == raw_log::Kind::Failure;
            if (has_failed || record.kind == raw_log::Kind::Alloc) {
                RecordedDevice*& device = by_number[record.device];
                device = device != nullptr ? device : &by_name[log.device_name(record.device)];
                ++device->events;
                device->has_failure = device->has_failure || has_failed;
            }
        }
    }
    std::vector<RecordedDevice> devices;
    for (const auto& [name, device] : by_name) {
        if (!name.empty()) {
            devices.push_back({name, device.events, device.has_failure});
        }
    }
    return devices;
}

LoadedTrace recorded_trace(std::span<const ProcessLog> logs, const std::string& device) {
    std::vector<const ProcessLog*> users;
    for (const ProcessLog& log : logs) {
        if (std::ranges::count(recorded_devices({&log, 1}), device, &RecordedDevice::name) > 0) {
            users.push_back(&log);
        }
    }
    DeviceTrace trace(device);
    std::deque<LogPlayer> players;
    for (const ProcessLog* log : users) {
        players.emplace_back(trace, *log, users.size() > 1 ? ", " + log->name : "");
    }
    interleave(players, trace.builder());
    LoadedTrace loaded = std::move(trace).finish();
    if (users.size() > 1) {
        loaded.warnings.push_back(format_count(users.size()) +
                                  " processes used this GPU, and share the trace; each block's tag names its own");
    }
    return loaded;
}

} // namespace allocsim
