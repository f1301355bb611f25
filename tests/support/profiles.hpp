#pragma once

#include "traces/model/start_state.hpp"

namespace allocsim::test {

// Fields of a protobuf.
std::string proto(std::uint32_t number, std::uint64_t value);
std::string proto(std::uint32_t number, std::string_view content);

/// What a BFC allocator tells the profiler of one alloc or free.
struct ProfiledEvent {
    bool is_alloc = true;
    AddressRange block;
    Bytes requested;
    Bytes live;
    Bytes peak;
    double fragmentation = 0;
    /// By default each comes after the last.
    std::optional<std::uint64_t> time{};
};

/// Of `GPU_0_bfc`. The events are dealt to two threads, within a call of the function `step`.
std::string profile_of(std::span<const ProfiledEvent> events, Bytes limit);

/// A plane with this program, as `jit_step(7)`.
std::string programs_plane(std::string_view program);

/// What the model does with a trace, as a profile and a log would show it. It ends at the first failure.
struct ModelledRun {
    std::vector<ProfiledEvent> events;
    Bytes peak_reserved;
    /// Empty if nothing failed.
    std::string log;
};

/// The spec is of `bfc`, without its limit. The device may be smaller than that.
ModelledRun run_bfc(std::string_view shorthand, const std::string& spec, Bytes limit, Bytes device);

} // namespace allocsim::test
