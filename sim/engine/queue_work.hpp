#pragma once

#include "strategies/interface/strategy.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// The queues of a real device. Unlike an observer, it hears of each step before the strategy can act on it.
class QueueWork {
public:
    virtual ~QueueWork() = default;

    /// The timelines last for the run.
    virtual void begin(const Timelines& timelines) = 0;
    /// Comes for every alloc, whatever its result. One that failed in the recording is freed at once, with no call.
    virtual void requested(std::size_t event, const Placement& placement) = 0;
    /// Comes for every free, also that of a request that failed.
    virtual void freed(const Event& free) = 0;
    virtual void signalled(FrontierEntry reached) = 0;
    virtual void waits(QueueId queue, FrontierEntry awaited) = 0;
};

} // namespace allocsim
