#pragma once

#include "traces/model/trace_builder.hpp"

namespace allocsim {

/// A failure is a request that failed in the recording.
enum class BlockAction : std::uint8_t { Alloc, Free, Failure };

/// What a recorder logs of one alloc or free.
struct RecordedBlock {
    Bytes size;
    std::optional<Address> address{};
    std::uint64_t queue_label = 0;
    AllocDetail detail{};
};

/// Pairs a recording's frees with their allocs: by address, or without one, with the newest live block of that size.
/// A recording may start mid-run and lose events, so what does not pair is mended and counted. Ids count from 1.
class BlockPairer {
public:
    explicit BlockPairer(TraceBuilder& builder) : builder_(builder) {}

    void alloc(const RecordedBlock& block);
    void free(const RecordedBlock& block);
    void add(BlockAction action, const RecordedBlock& block);

    void append_warnings(std::vector<std::string>& warnings) const;

private:
    Slot append_alloc(const RecordedBlock& block, bool failed);
    std::optional<Slot> take_live(const RecordedBlock& block);

    TraceBuilder& builder_;
    IntMap<Slot> by_address_;
    IntMap<std::vector<Slot>> by_size_;
    std::uint64_t allocs_ = 0;
    std::uint64_t dropped_frees_ = 0;
    std::uint64_t implied_frees_ = 0;
    std::uint64_t failures_ = 0;
};

} // namespace allocsim
