#pragma once

#include "traces/base/parameters.hpp"
#include "traces/base/progress.hpp"
#include "traces/base/random.hpp"
#include "traces/model/trace_builder.hpp"

namespace allocsim {

/// What a workload is written against: a trace under construction, a clock and the seeded random numbers.
class Script {
public:
    Script(std::uint64_t seed, std::size_t target_events, Progress progress)
        : random_(seed), target_events_(target_events), progress_(std::move(progress)) {}

    Random& random() { return random_; }
    TraceBuilder& builder() { return builder_; }

    /// Whether the trace is long enough. A workload asks between rounds, so it may overshoot by one round.
    [[nodiscard]] bool is_done() {
        constexpr std::size_t kProgressStep = 65536;
        if (progress_ && builder_.event_count() >= next_progress_) {
            progress_(builder_.event_count(), target_events_);
            next_progress_ += kProgressStep;
        }
        return builder_.event_count() >= target_events_;
    }

    void pass(Nanos duration) { builder_.advance_to(now_ += duration); }

    Slot alloc(Bytes size, std::string_view tag = {}, std::uint64_t queue = 0) {
        return builder_.alloc({.name = {.value = ++allocs_},
                               .size = size,
                               .queue = builder_.queue(queue),
                               .detail = {.tag = tag.empty() ? TextId::None : builder_.text(tag)}});
    }

    void free(Slot slot, Frontier after = {}) { builder_.free(slot, builder_.queue_of(slot), after); }

    void mark(std::string_view label, std::uint64_t number) {
        builder_.mark(std::string(label).append(" ").append(std::to_string(number)));
    }

private:
    TraceBuilder builder_;
    Random random_;
    std::size_t target_events_;
    Progress progress_;
    std::size_t next_progress_ = 0;
    Nanos now_;
    std::uint64_t allocs_ = 0;
};

} // namespace allocsim
