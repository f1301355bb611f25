#pragma once

#include "strategies/interface/device.hpp"
#include "strategies/interface/range.hpp"
#include "traces/model/allocator_facts.hpp"
#include "traces/model/timelines.hpp"

#include <stdexcept>

namespace allocsim {

struct Request {
    Bytes size;
    /// Positive; the block's offset must be a multiple of it.
    Bytes align{1};
    QueueId queue{};
    /// Only its identity matters. `None` is the default pool.
    TextId pool{};
};

enum class Status : std::uint8_t {
    Ok,
    /// No memory now; waiting for busy bytes might help.
    OutOfMemory,
    /// Refused by a limit of the strategy's own, for which it would not wait.
    OverLimit,
    /// The strategy cannot express the request.
    Rejected,
};

/// What a strategy gets back when a block is freed.
struct Handle {
    SegmentId segment = SegmentId::None;
    /// Whatever the strategy needs to find the block.
    std::uint32_t token = 0;
};

/// The answer to a request. Only `status` counts unless it is `Ok`.
struct Placement {
    Offset offset{};
    Bytes length;
    Handle handle;
    Status status = Status::Ok;

    static constexpr Placement refused(Status why) { return {.length = {}, .handle = {}, .status = why}; }
};

/// A segment that the allocator held when a recording began.
struct AdoptedSegment {
    Segment segment;
    QueueId queue{};
    TextId pool{};
    /// Whether it serves PyTorch's small requests.
    bool is_small = false;
    /// Both rise. The first is the whole segment, or its mapped runs.
    std::vector<Range> memory;
    std::vector<Range> blocks;
};

/// How much a strategy knows about queues. The engine holds a free back until the rest is signalled.
enum class Understands : std::uint8_t { Nothing, StreamOrder, Frontiers };

struct StrategyTraits {
    Understands understands = Understands::Nothing;
    /// It takes the whole device as segment 0, so its footprint is the bytes that it ever granted.
    bool is_fixed_range = false;
    /// With no block live or busy, it serves any request that a new heap serves.
    bool recovers = false;
    /// False for a driver's pool: nothing is known of the memory around its blocks.
    bool has_segments = true;
    /// A segment serves only the queue and the pool that it was obtained for.
    bool has_owned_segments = false;
    /// It calls `Queues::finish_pending` when it runs out, and does not look in its cache again.
    bool waits_in_flush = false;
    /// When the device refuses a segment, it asks for a smaller one.
    bool backs_off = false;
    /// It takes all that it may have at once, and keeps that whatever is freed.
    bool preallocates = false;
};

/// A strategy broke a rule of its interface, which is a finding: exit status 1.
class StrategyFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Hears of each signal that advances a queue and of each wait, once the timelines show it.
class QueueWatcher {
public:
    virtual ~QueueWatcher() = default;

    virtual void signalled(FrontierEntry reached) = 0;
    virtual void waits(QueueId queue, FrontierEntry awaited) = 0;
};

/// The queues as a strategy sees them.
class Queues {
public:
    virtual ~Queues() = default;

    [[nodiscard]] virtual const Timelines& timelines() const = 0;
    /// By queue: the number that the trace gave it, which for a stream is its handle. 0 is the default stream.
    [[nodiscard]] virtual std::span<const std::uint64_t> labels() const = 0;
    /// Orders later work on `queue` after `awaited`.
    virtual void impose_wait(QueueId queue, FrontierEntry awaited) = 0;
    /// There is one watcher at most, which must last as long as the strategy.
    virtual void report_to(QueueWatcher& watcher) = 0;
    /// With `StrategyTraits::waits_in_flush`: waits for the frees that are held back, and so gets them during the call.
    /// That is for the allocator's own recordings. On other traces the engine stalls and asks again, as for any
    /// strategy.
    virtual void finish_pending() {}
};

/// An allocator. It knows no file format, report or clock, and keeps its books outside device memory.
class Strategy {
public:
    virtual ~Strategy() = default;

    [[nodiscard]] virtual StrategyTraits traits() const = 0;
    /// A request that failed may be made again, after a stall.
    virtual Placement allocate(const Request& request) = 0;
    /// `queue` is the one that the free names. `after` stays valid for the whole run.
    virtual void free(Handle handle, QueueId queue, Frontier after) = 0;
    /// For prefetching only: two blocks will probably be freed. Either handle may be empty, or one freed long ago.
    virtual void expect_frees(Handle /*soon*/, Handle /*later*/) const {}
    /// The program asks for idle memory to be given back.
    virtual void trim() {}

    // For an adapter of foreign code, so that its own records are not measured as that code's.
    /// Spares the next request any growth of them.
    virtual void make_room_for_record() {}
    /// Nothing but its destruction follows.
    virtual void drop_records() {}

    // For a strategy that has private pools.
    /// Comes before any request.
    virtual void describe_pool(TextId /*pool*/, PoolTraits /*traits*/) {}
    /// Nothing owns the pool any more, so a trim may take its memory.
    virtual void disown(TextId /*pool*/) {}
    /// A trim of that pool alone.
    virtual void trim_pool(TextId /*pool*/) {}
    /// With `StrategyInfo::can_adopt`: takes over a segment, oldest first and before any request, and places its
    /// blocks.
    virtual std::vector<Placement> adopt(const AdoptedSegment& /*segment*/) { return {}; }

    /// With `Understands::StreamOrder`: the queue whose list would take the block.
    [[nodiscard]] virtual QueueId receiving_queue(Handle /*handle*/, QueueId freeing_queue) const {
        return freeing_queue;
    }
};

} // namespace allocsim
