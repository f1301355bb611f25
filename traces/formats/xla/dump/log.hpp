#pragma once

#include "traces/formats/xla/allocator.hpp"
#include "traces/io/input.hpp"
#include "traces/model/start_state.hpp"

#include <array>

namespace allocsim::xla {

struct DumpedChunk {
    AddressRange range;
    bool is_live = false;

    bool operator==(const DumpedChunk&) const = default;
};

/// What follows one region's line. If a later one's line was cut out, its chunks are here too.
struct DumpedRegion {
    /// 0 for chunks above the first such line.
    Bytes size;
    std::vector<DumpedChunk> chunks{};
};

/// The chunks of one power of two. Its sizes are rounded for people.
struct DumpedBin {
    Bytes held;
    Bytes granted;
    Bytes requested;

    bool operator==(const DumpedBin&) const = default;
};

inline constexpr std::size_t kBinCount = 21;

/// What an allocator printed when a request failed. Any part may have been cut out.
struct Dump {
    /// Of its first line.
    std::string place;
    /// Of its log, if that was read for a profile.
    std::string path{};
    std::string allocator{};
    std::optional<Bytes> request{};
    std::string operation{};
    std::array<std::optional<DumpedBin>, kBinCount> bins{};
    std::vector<DumpedRegion> regions{};
    std::optional<Bytes> limit{};
    std::optional<Bytes> pool{};
    /// Rounded for people.
    std::optional<Bytes> rough_pool{};
    std::optional<Bytes> next_region{};
    std::optional<Bytes> in_use{};
    /// That succeeded before it.
    std::optional<std::uint64_t> allocs{};
    std::optional<bool> grows{};
    PoolEnd end = PoolEnd::None;

    [[nodiscard]] bool has_details() const;
};

struct FailureLog {
    /// The first dump of each allocator, in the order of the log.
    std::vector<Dump> dumps;
    std::size_t failures = 0;
    Framework framework = Framework::Unknown;
};

/// Whether the text has a line of a dump.
bool mentions_dump(std::string_view text);

/// Has at least one dump, and all have details. Throws InputError.
FailureLog read_failure_log(Input& input);

} // namespace allocsim::xla
