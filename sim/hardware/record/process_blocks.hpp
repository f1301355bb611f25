#pragma once

#include "sim/hardware/record/stream_order.hpp"

namespace allocsim {

/// A process's device memory. It follows the blocks of every device, and puts those of the trace's into it.
class ProcessBlocks {
public:
    /// `tag_suffix` tells this process's blocks from those of others.
    ProcessBlocks(DeviceTrace& trace, const ProcessLog& log, StreamOrder& streams, const std::string& tag_suffix);

    void request(const raw_log::Record& record);
    /// Returns the context that the call synchronises, if it does.
    std::optional<std::uint64_t> free(const raw_log::Record& record);
    void map(const raw_log::Record& record);
    void retain(const raw_log::Record& record);
    void unmap(const raw_log::Record& record);
    void release(const raw_log::Record& record);
    void trim(const raw_log::Record& record);
    /// Frees what dies with a context, or with the whole process.
    void free_all(std::optional<std::uint64_t> context);

private:
    /// The position of a block's request among the process's.
    using Serial = std::uint64_t;

    struct Allocation {
        /// Empty on another device.
        std::optional<DeviceTrace::Block> block;
        /// Empty for memory that outlives its context.
        std::optional<std::uint64_t> context;
        /// Its address, handles and mappings. The memory returns with the last.
        std::uint64_t references = 1;
    };

    struct Handle {
        Serial serial = 0;
        /// Retaining gives the same handle again.
        std::uint64_t holders = 0;
    };

    struct Mapping {
        Bytes size;
        Serial serial = 0;
    };

    bool is_in_trace(std::uint16_t device);
    void add_reference(Serial serial);
    void drop_reference(Serial serial);

    DeviceTrace& trace_;
    const ProcessLog& log_;
    StreamOrder& streams_;
    std::vector<std::string> tags_;
    std::map<std::uint16_t, bool> is_traced_device_;
    Serial requests_ = 0;
    std::map<Serial, Allocation> live_;
    /// May name blocks that have died with their context.
    IntMap<Serial> by_address_;
    std::map<std::uint64_t, Handle> handles_;
    std::map<Address, Mapping> mappings_;
    /// A graph's blocks can be freed after each of its runs.
    std::set<Address> in_graphs_;
};

} // namespace allocsim
