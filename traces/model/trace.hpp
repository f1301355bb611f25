#pragma once

#include "traces/base/containers/column.hpp"
#include "traces/model/allocator_facts.hpp"
#include "traces/model/category.hpp"
#include "traces/model/frames.hpp"
#include "traces/model/frontier.hpp"
#include "traces/model/start_state.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace allocsim {

/// Keeps every dense id, and the segment numbers of any run, within 32 bits.
inline constexpr std::size_t kMaxEvents = 1'000'000'000;

enum class Op : std::uint8_t { Alloc, Free, Signal, Wait, Trim, Mark, Driver, Disown };
inline constexpr auto kOpNames =
    std::to_array<std::string_view>({"alloc", "free", "signal", "wait", "trim", "mark", "driver", "disown"});

/// Starts the name of a mark that ends what an earlier one began.
inline constexpr std::string_view kEndMarkPrefix = "end of ";

enum class DriverCall : std::uint8_t { Reserve, Release, Map, Unmap };
inline constexpr std::array<std::string_view, 4> kDriverCallNames{"reserve", "release", "map", "unmap"};

/// One event, exactly as `.atb` stores it. Read the first three fields through the accessors.
///
/// | op     | amount               | subject   | detail                      |
/// |--------|----------------------|-----------|-----------------------------|
/// | Alloc  | size                 | slot      | index of `details`          |
/// | Free   | index of `frontiers` | slot      | number of frontier entries  |
/// | Signal | value                |           |                             |
/// | Wait   | value                | the queue |                             |
/// | Trim   |                      | pool      |                             |
/// | Mark   |                      | name      |                             |
/// | Driver | size                 | call      | index of `driver_addresses` |
/// | Disown |                      | pool      |                             |
struct Event {
    static constexpr std::uint8_t kFailed = 1;
    static constexpr std::uint8_t kHasAddress = 2;
    static constexpr std::uint8_t kInFlush = 4;

    std::uint64_t amount = 0;
    std::uint32_t subject = 0;
    std::uint32_t detail = 0;
    QueueId queue{};
    Op op = Op::Trim;
    std::uint8_t flags = 0;
    std::uint16_t padding = 0;

    [[nodiscard]] Bytes size() const { return Bytes{amount}; }
    [[nodiscard]] Slot slot() const { return Slot{subject}; }
    [[nodiscard]] QueueValue value() const { return QueueValue{amount}; }
    [[nodiscard]] FrontierEntry awaited() const { return {QueueId{subject}, value()}; }
    [[nodiscard]] TextId name() const { return TextId{subject}; }
    /// A trim that has none is of all that may be given back.
    [[nodiscard]] TextId pool() const { return TextId{subject}; }
    [[nodiscard]] DriverCall call() const { return static_cast<DriverCall>(subject); }
    /// An alloc that failed in the recording. It never becomes live, and no free follows.
    [[nodiscard]] bool failed() const { return (flags & kFailed) != 0; }
    [[nodiscard]] bool has_address() const { return (flags & kHasAddress) != 0; }
    /// A signal that the next request waited for in the recording, after it had found nothing in the cache.
    [[nodiscard]] bool is_in_flush() const { return (flags & kInFlush) != 0; }
    /// A recorded driver call belongs to the next request or trim.
    [[nodiscard]] bool owns_driver_calls() const { return op == Op::Alloc || op == Op::Trim; }
    bool operator==(const Event&) const = default;
};

struct RecordedCall {
    DriverCall call{};
    AddressRange range;

    [[nodiscard]] bool gives_back() const { return call == DriverCall::Release || call == DriverCall::Unmap; }
    bool operator==(const RecordedCall&) const = default;
};

/// What few allocs have, or many share. `pool` and `stack` are JSON values, kept as written.
struct AllocDetail {
    Bytes align{1};
    TextId tag{};
    TextId pool{};
    TextId stack{};
    Category category{};
    std::array<std::uint8_t, 3> padding{};

    auto operator<=>(const AllocDetail&) const = default;
};

/// The `id` that the file gave a block.
struct BlockName {
    enum class Kind : std::uint8_t { Unsigned, Negative, Text };

    Kind kind = Kind::Unsigned;
    /// The number's magnitude, or a TextId.
    std::uint64_t value = 0;
};

/// What the recording says of itself.
struct TraceHeader {
    /// The strategy that it was recorded under, if known.
    std::string allocator;
    /// Otherwise the one that such recordings are usually made under; empty if that may be any.
    std::string default_allocator;
    /// For a trace of the CPU's memory: the allocator that its program would have on a GPU.
    std::string gpu_allocator;
    std::string device;
    /// The warning that the recording's end is missing; empty if it seems whole.
    std::string cut_off;
    /// For a trace from interval CSV with an `upper` column, which may be read in two ways: how it was.
    std::optional<bool> inclusive_upper;
    /// What the last recorded failure shows was available to these events.
    std::optional<Bytes> capacity;
    /// Live before the recording began, at unknown addresses.
    Bytes baseline;
    /// Only for a trace that was predicted rather than recorded: how much more memory a real run may need.
    std::optional<std::uint64_t> margin_percent;
    /// If the recording says what the heap was, even that it was empty. That makes an exact replay possible.
    std::optional<StartState> start;
    FrameTable frames;
    AllocatorFacts facts;
    /// The header's other keys, each with its JSON value.
    std::vector<std::pair<std::string, std::string>> metadata;

    bool operator==(const TraceHeader&) const = default;
};

/// A whole trace: built once, then shared as const by every run and thread.
struct Trace {
    TraceHeader header;
    Column<Event> events;
    /// One per event, never falling; empty when all are 0.
    Column<Nanos> times;

    // One per alloc.
    Column<std::uint64_t> name_values;
    Column<BlockName::Kind> name_kinds;
    /// Ends after the last alloc that has an address.
    Column<Address> addresses;

    Column<AllocDetail> details;
    Column<FrontierEntry> frontiers;
    Column<Address> driver_addresses;
    Column<std::uint64_t> queue_labels;
    std::vector<std::string> texts;
    std::size_t slot_count = 0;
    /// The first events are the allocs of the start state. The file has them in its header, so they have no number.
    std::size_t start_blocks = 0;

    /// The positions of the signals that `with_retire_lag` added, rising.
    Column<std::size_t> added_events;

    [[nodiscard]] Nanos time(std::size_t event) const { return times.empty() ? Nanos{} : times[event]; }
    [[nodiscard]] Nanos duration() const { return times.empty() ? Nanos{} : times[times.size() - 1]; }
    [[nodiscard]] const AllocDetail& detail(const Event& alloc) const { return details[alloc.detail]; }
    [[nodiscard]] Frontier frontier(const Event& free) const { return {frontiers.data() + free.amount, free.detail}; }
    [[nodiscard]] RecordedCall recorded_call(const Event& driver) const {
        return {driver.call(), {driver_addresses[driver.detail], driver.size()}};
    }
    [[nodiscard]] const std::string& text(TextId id) const { return texts[raw(id)]; }
    [[nodiscard]] BlockName name(BlockId block) const { return {name_kinds[raw(block)], name_values[raw(block)]}; }

    /// A block's id as plain text.
    [[nodiscard]] std::string name_text(BlockId block) const;

    /// An event's number in the file. An added signal counts as the event before it, and the start state as event 0.
    [[nodiscard]] std::size_t number_in_file(std::size_t event) const;
    /// The position of the file's event of that number; the number of events if there is none.
    [[nodiscard]] std::size_t event_numbered(std::size_t number) const;

    bool operator==(const Trace&) const = default;
};

} // namespace allocsim
