#pragma once

#include "sim/engine/devices/costs.hpp"
#include "sim/hardware/heaps/driver.hpp"
#include "traces/base/progress.hpp"

#include <vector>

namespace allocsim {

// What a run on a real heap measures.

/// The calls of one kind that succeeded.
struct CallTimes {
    std::uint64_t count = 0;
    Nanos time;

    /// Makes the call, and counts it unless it answers with nothing.
    template <class Call>
    auto measure(Call call) {
        const auto start = std::chrono::steady_clock::now();
        if constexpr (std::is_void_v<decltype(call())>) {
            call();
            add(time_since(start));
        } else {
            auto answer = call();
            if (answer) {
                add(time_since(start));
            }
            return answer;
        }
    }

    void add(Nanos duration) {
        ++count;
        time += duration;
    }
};

struct HardwareFigures {
    DriverIdentity identity;
    Bytes total{};
    /// As the driver says: before the run, when the run first held its most, and after all was given back.
    Bytes free_before{};
    Bytes free_at_peak{};
    Bytes free_after{};
    /// By CallKind.
    std::array<CallTimes, kCallKindNames.size()> calls{};
    CallTimes pool_allocs{};
    CallTimes pool_frees{};
    /// Growth that the capacity allowed and the driver refused.
    std::uint64_t refusals = 0;
    std::size_t streams = 0;
    /// The most that the driver's own pool held.
    Bytes pool_peak{};

    [[nodiscard]] Nanos time() const {
        Nanos sum = pool_allocs.time + pool_frees.time;
        for (const CallTimes& kind : calls) {
            sum += kind.time;
        }
        return sum;
    }
};

/// A block that did not hold its pattern when it was checked.
struct Corruption {
    /// Its alloc, numbered as in the file.
    std::size_t event = 0;
    BlockId block{};
    /// The queue that read it.
    QueueId queue{};
    Bytes bytes;
    /// The block whose pattern it held instead, if the bytes tell.
    std::optional<BlockId> other{};
};

struct TouchResult {
    static constexpr std::size_t kMostListed = 100;

    std::uint64_t blocks = 0;
    std::uint64_t checks = 0;
    Bytes checked_bytes;
    std::uint64_t corrupted_blocks = 0;
    Bytes corrupted_bytes;
    std::vector<Corruption> listed;
};

} // namespace allocsim
