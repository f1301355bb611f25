#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/model/trace_builder.hpp"

#include <map>

namespace allocsim::xla {

/// What a compiled program's instruction is called. Its texts point into the message.
struct Instruction {
    std::string_view name{};
    /// The user's name for the operation that it came from.
    std::string_view operation{};
    /// Where that was written: a frame of the module, counted from 1, or in older files one place.
    std::uint64_t frame = 0;
    std::string_view file{};
    std::uint64_t line = 0;
};

/// The names in an `HloModuleProto`, which must outlive this.
class Module {
public:
    explicit Module(std::string_view message);

    [[nodiscard]] std::string_view name() const { return name_; }
    /// The instruction that a `LogicalBufferProto.Location` names; one without names if there is none.
    [[nodiscard]] Instruction at(std::string_view location) const;
    /// Its tag and its stack, whose frames are added to the trace.
    AllocDetail describe(const Instruction& instruction, TraceBuilder& builder);

private:
    void add_instruction(std::string_view message);
    void add_frame_index(std::string_view message);
    std::string stack_of(const Instruction& instruction, FrameTable& table);
    std::uint32_t add_frame(FrameTable& table, std::string_view file, std::string_view function, std::uint64_t line);

    std::string_view name_;
    std::vector<Instruction> instructions_;
    IntMap<std::size_t> by_id_;
    /// Made when a file turns out to have no ids.
    mutable std::map<std::string_view, std::size_t> by_name_;
    /// The lists of the frame index: files, functions, locations and frames.
    std::array<std::vector<std::string_view>, 4> index_;
    // Positions in the trace's frame table.
    std::map<std::string_view, std::uint32_t> texts_;
    std::map<std::array<std::uint32_t, 3>, std::uint32_t> frames_;
};

} // namespace allocsim::xla
