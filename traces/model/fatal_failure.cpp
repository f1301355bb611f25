#include "traces/model/fatal_failure.hpp"

#include <algorithm>

namespace allocsim {

std::optional<std::size_t> find_fatal_failure(const Trace& trace) {
    // An error handler may still make a scalar or two. A request of this size, or this share of the failed one, is
    // work.
    constexpr Bytes kSurelyWork = 1_MiB;
    constexpr std::uint64_t kShare = 64;
    Bytes largest_later;
    for (std::size_t index = trace.events.size(); index-- > 0 && largest_later < kSurelyWork;) {
        const Event& event = trace.events[index];
        if (event.op == Op::Alloc && event.failed()) {
            return raw(largest_later) * kShare < raw(event.size()) ? std::optional{index} : std::nullopt;
        }
        largest_later = std::max(largest_later, event.op == Op::Alloc ? event.size() : 0_B);
    }
    return std::nullopt;
}

} // namespace allocsim
