#include "sim/studies/fuzz/exercise.hpp"

#include <algorithm>

namespace allocsim {

Exercise Exercise::of(const Trace& trace, std::span<const Placement> placements) {
    Exercise exercise{.longest_run = trace.events.size()};
    std::vector<bool> is_live(trace.slot_count);
    std::uint64_t live = 0;
    auto placement = placements.begin();
    for (const Event& event : trace.events) {
        if (event.op == Op::Free) {
            live -= is_live[raw(event.slot())] ? 1U : 0U;
        } else if (event.op == Op::Alloc && placement == placements.end()) {
            break;
        } else if (event.op == Op::Alloc) {
            const Status status = placement++->status;
            std::uint64_t& refused = status == Status::Rejected ? exercise.rejected : exercise.out_of_memory;
            ++(status == Status::Ok ? exercise.granted : refused);
            const bool stays = status == Status::Ok && event.size() > 0_B && !event.failed();
            is_live[raw(event.slot())] = stays;
            live += stays ? 1U : 0U;
            exercise.most_live_blocks = std::max(exercise.most_live_blocks, live);
        }
    }
    return exercise;
}

void Exercise::add(const Exercise& other) {
    for (const auto count : {&Exercise::granted, &Exercise::out_of_memory, &Exercise::rejected}) {
        this->*count = saturate(Uint128{this->*count} + other.*count);
    }
    longest_run = std::max(longest_run, other.longest_run);
    most_live_blocks = std::max(most_live_blocks, other.most_live_blocks);
}

} // namespace allocsim
