#pragma once

#include "sim/engine/devices/costs.hpp"
#include "strategies/interface/strategy.hpp"

#include <variant>

namespace allocsim {

// A run is a plain log of what a strategy did with a trace. Observers take it in chunks, so it is never held whole.

class StrategyChoice;

struct RunStart {
    Bytes capacity;
    Bytes page_size;
    StrategyTraits traits;
    /// So many of the first placements were adopted from the recording, not requested.
    std::size_t adopted_blocks = 0;
    /// Lasts for the run.
    const StrategyChoice* strategy = nullptr;
    /// The device answers as the recorded driver did.
    bool is_exact = false;
};

/// Who may use a segment, under `StrategyTraits::has_owned_segments`.
struct Owner {
    QueueId queue{};
    TextId pool{};

    auto operator<=>(const Owner&) const = default;
};

/// A driver call that succeeded.
struct DeviceCall {
    CallKind kind{};
    /// No call was made: the memory was held when the recording began.
    bool is_adopted = false;
    Segment segment;
    /// The part of the segment that the call concerns.
    Offset offset{};
    Bytes size;
    Nanos duration;
    /// Of adopted memory. Other memory is of the request that it was obtained for.
    Owner owner{};
};

/// The host waited for a queue to reach a value.
struct Stall {
    FrontierEntry reached;
    Nanos duration;
};

/// The strategy made a queue wait.
struct ImposedWait {
    QueueId queue{};
    FrontierEntry awaited;
};

/// When something happened: just before an event took effect, or just after.
enum class Moment : std::uint64_t {};

constexpr Moment before(std::size_t event) { return Moment{2 * event}; }
constexpr Moment after(std::size_t event) { return Moment{2 * event + 1}; }
constexpr std::size_t event_at(Moment moment) { return raw(moment) / 2; }

struct Note {
    Moment moment{};
    std::variant<DeviceCall, Stall, ImposedWait> what;
};

/// The log of the events `[first_event, end_event)`.
struct RunChunk {
    std::size_t first_event = 0;
    std::size_t end_event = 0;
    /// One for each alloc.
    std::span<const Placement> placements;
    /// In order. The calls that a strategy makes as it starts come before event 0.
    std::span<const Note> notes;
};

enum class Flow : std::uint8_t { Continue, Stop };

class RunObserver {
public:
    virtual ~RunObserver() = default;

    virtual void start(const RunStart& /*start*/) {}
    /// The chunk's storage is used again after the call.
    virtual Flow take(const RunChunk& chunk) = 0;
};

} // namespace allocsim
