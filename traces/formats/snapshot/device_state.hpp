#pragma once

#include "traces/formats/shared/format.hpp"
#include "traces/formats/snapshot/settings.hpp"
#include "traces/model/trace_builder.hpp"

namespace allocsim::snapshot {

enum class Action : std::uint8_t {
    Alloc,
    FreeRequested,
    FreeCompleted,
    SegmentAlloc,
    SegmentFree,
    SegmentMap,
    SegmentUnmap,
    Oom,
    Other
};
inline constexpr auto kActionNames =
    std::to_array<std::string_view>({"alloc", "free_requested", "free_completed", "segment_alloc", "segment_free",
                                     "segment_map", "segment_unmap", "oom"});

/// Who gave memory back: the allocator to retry a request, the program's `empty_cache`, or a flush of one private pool
/// alone, as by a `MemPool`'s destructor.
enum class Releaser : std::uint8_t { Unknown, Allocator, Program, Pool };

struct HistoryEvent {
    AddressRange range{};
    /// Since 1970; 0 in files without times.
    Nanos time{};
    QueueId queue{};
    /// Of a request; an index of `DeviceState::labels`.
    std::uint32_t label = 0;
    TextId pool{};
    Action action = Action::Other;
    Releaser releaser = Releaser::Unknown;
    bool names_pool = false;
    // The rest is found by `rewind`.
    /// It is the last release that its releaser made in a row.
    bool ends_run = false;
    /// A release that shows that its private pool has no owner left.
    bool is_of_ownerless_pool = false;
    /// A free that the next request completed, after it had found nothing in the cache.
    bool is_in_flush = false;

    [[nodiscard]] bool is_release() const { return action == Action::SegmentFree || action == Action::SegmentUnmap; }
    [[nodiscard]] bool is_growth() const { return action == Action::SegmentAlloc || action == Action::SegmentMap; }
};

/// What the program said of a request.
struct Label {
    TextId stack{};
    TextId tag{};
    Category category{};
};

struct FinalBlock {
    AddressRange range;
    Bytes requested;
    Label label;
};

/// A segment, or one mapped run of an expandable one.
struct Memory {
    AddressRange range;
    QueueId queue{};
    TextId pool{};
    /// Empty while it is not known.
    std::optional<bool> is_small;
    bool is_expandable = false;
};

struct Annotation {
    Nanos time;
    TextId name{};
};

/// What a snapshot says of one device.
struct DeviceState {
    /// Has its texts and queues, and the header's device and frames, but no events yet.
    TraceBuilder builder;
    /// When the snapshot was taken. No two of these overlap.
    std::vector<Memory> memory;
    /// Those that were in use or pending.
    std::vector<FinalBlock> blocks;
    /// Every entry, so that positions are the file's.
    Column<HistoryEvent> history;
    Column<Label> labels;
    std::vector<Annotation> annotations;
    /// What the driver had left at the first failure, and at the last.
    std::optional<Bytes> first_device_free;
    Bytes last_device_free;
    /// By Action, whether the history has it.
    std::array<bool, kActionNames.size() + 1> has_action{};
    /// The file's layout is that of release 2.5 or later, which has `MemPool`.
    bool may_have_mem_pools = false;
    /// Unless PyTorch records the context of frees, a free or a release has the frames of the request that made it.
    bool frees_have_own_frames = true;
    /// It is the pinned memory of the host, which another allocator serves.
    bool is_host = false;
    RecordedSettings settings;

    [[nodiscard]] bool has(Action action) const { return has_action.at(raw(action)); }
    [[nodiscard]] bool has_growth() const { return has(Action::SegmentAlloc) || has(Action::SegmentMap); }
    [[nodiscard]] bool has_releases() const { return has(Action::SegmentFree) || has(Action::SegmentUnmap); }
    /// A graph's own pool has the id (k,0), and a `MemPool` (0,k).
    [[nodiscard]] bool is_graph_pool(TextId pool) const { return builder.text_of(pool).ends_with(",0]"); }
};

inline constexpr std::string_view kNotASnapshot =
    "this pickle is not a PyTorch memory snapshot: it has no 'segments'; write "
    "one with torch.cuda.memory._dump_snapshot";

struct ChosenDevices {
    std::vector<DeviceState> states;
    /// Of every device in the snapshot.
    std::vector<std::string> all_names;
};

/// There are none if PyTorch held no memory. Throws InputError.
ChosenDevices read_devices(const pickle::Objects& objects, pickle::Value top, const ReadOptions& options);

/// The place of a history's event, for messages.
std::string event_place(std::size_t index);

} // namespace allocsim::snapshot
