#pragma once

#include "traces/formats/xla/allocator.hpp"
#include "traces/io/input.hpp"
#include "traces/model/recording.hpp"

#include <map>

namespace allocsim::xla {

/// An allocation or a free, with the allocator's figures just after it.
struct AllocatorEvent {
    Nanos time;
    /// As granted.
    AddressRange block;
    Bytes requested;
    Bytes live_after;
    /// 1 - largest free chunk / free bytes held. NaN if it is unknown.
    float fragmentation = 0;
    /// A position in `Profile::tags`.
    std::uint32_t tag = 0;
    /// The call of a compiled function that it was made in, counted from 1.
    std::uint32_t call = 0;
    bool is_alloc = false;

    [[nodiscard]] Bytes live_before() const {
        return is_alloc ? saturating_sub(live_after, block.size) : live_after + block.size;
    }
};

struct AllocatorEvents {
    Bytes limit;
    /// The most that had been live by its first event.
    Bytes first_peak{kMaxUint64};
    /// Thread after thread.
    Column<AllocatorEvent> events;
};

struct ProfiledStep {
    Nanos time;
    std::uint64_t number = 0;
};

struct ProfiledGpu {
    std::optional<Bytes> size;
    bool is_amd = false;
};

struct ProfiledProgram {
    /// Such as `program:jit_step:17`.
    std::string device;
    LoadedTrace loaded;
};

/// What an `XSpace` says of memory.
struct Profile {
    std::map<std::string, AllocatorEvents, std::less<>> allocators;
    /// The first is empty.
    std::vector<std::string> tags{""};
    /// By call: the tag that names its function.
    std::vector<std::uint32_t> calls{0};
    std::vector<ProfiledStep> steps;
    std::map<std::uint64_t, ProfiledGpu> gpus;
    /// Those that have temporaries.
    std::vector<ProfiledProgram> programs;
    bool shows_tensorflow = false;
    /// Allocator events that are not BFC's.
    std::size_t foreign_events = 0;
    std::vector<std::string> warnings;
};

bool starts_like_space(std::string_view head);

/// Throws InputError, naming the byte.
Profile read_space(Input& input);

} // namespace allocsim::xla
