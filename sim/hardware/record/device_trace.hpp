#pragma once

#include "sim/hardware/record/process_log.hpp"
#include "traces/model/recording.hpp"
#include "traces/model/trace_builder.hpp"

namespace allocsim {

/// The trace of one device, to which every process that used it adds.
class DeviceTrace {
public:
    explicit DeviceTrace(const std::string& device);

    [[nodiscard]] const std::string& device() const { return device_; }
    TraceBuilder& builder() { return builder_; }

    /// For requests that name no stream. Their bytes may be used on any stream at once, so they must not share a queue
    /// with a stream, on which busy bytes would count as safe.
    QueueId host_queue() { return builder_.queue(0); }
    QueueId new_queue() { return builder_.queue(++streams_); }

    struct Block {
        Slot slot{};
        Bytes size;
    };

    /// From a record of Kind::Alloc or Kind::Failure.
    Block request(const raw_log::Record& record, QueueId queue, TextId tag);
    void free(Block block);
    void free(Block block, FrontierEntry after);

    LoadedTrace finish() &&;

    // What the warnings count.
    std::uint64_t graph_requests = 0;
    Bytes graph_bytes;
    std::uint64_t unknown_frees = 0;
    std::uint64_t implied_frees = 0;

private:
    std::string device_;
    TraceBuilder builder_;
    std::uint64_t streams_ = 0;
    std::uint64_t requests_ = 0;
    std::uint64_t failures_ = 0;
    Bytes live_;
    Bytes peak_;
    /// The most that was live or free at a failure for lack of free memory.
    std::optional<Bytes> room_;
};

} // namespace allocsim
