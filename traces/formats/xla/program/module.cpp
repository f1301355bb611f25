#include "traces/formats/xla/program/module.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/text.hpp"
#include "traces/io/protobuf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim::xla {
namespace {

// The numbers of fields.
enum class ModuleField : std::uint32_t { Name = 1, Computation = 3, FrameIndex = 17 };
enum class InstructionField : std::uint32_t { Name = 1, Metadata = 7, Id = 35 };
enum class OpMetadataField : std::uint32_t { Operation = 2, File = 3, Line = 4, Frame = 15 };
enum class IndexList : std::uint32_t { Files = 1, Functions, Locations, Frames };
constexpr std::uint32_t kInstructionOfComputation = 2;
constexpr std::uint32_t kNameInLocation = 2;
constexpr std::uint32_t kIdInLocation = 4;

constexpr std::size_t kDeepestProgramStack = 64;

} // namespace

Module::Module(std::string_view message) {
    ProtoMessage fields(message);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->number == raw(ModuleField::Name)) {
            name_ = field->bytes.substr(0, kLongestLabel);
        } else if (field->number == raw(ModuleField::FrameIndex)) {
            add_frame_index(field->bytes);
        } else if (field->number == raw(ModuleField::Computation)) {
            ProtoMessage computation(field->bytes);
            while (const std::optional<ProtoField> member = computation.next()) {
                if (member->is_delimited(kInstructionOfComputation)) {
                    add_instruction(member->bytes);
                }
            }
        }
    }
}

void Module::add_instruction(std::string_view message) {
    Instruction instruction;
    std::uint64_t id = 0;
    ProtoMessage fields(message);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->number == raw(InstructionField::Name)) {
            instruction.name = field->bytes;
        } else if (field->number == raw(InstructionField::Id)) {
            id = field->value;
        } else if (field->number == raw(InstructionField::Metadata)) {
            const ProtoMessage metadata(field->bytes);
            instruction.operation = metadata.find(raw(OpMetadataField::Operation)).bytes;
            instruction.frame = metadata.find(raw(OpMetadataField::Frame)).value;
            instruction.file = metadata.find(raw(OpMetadataField::File)).bytes;
            instruction.line = metadata.find(raw(OpMetadataField::Line)).value;
        }
    }
    if (!instruction.name.empty()) {
        by_id_[id] = instructions_.size();
        instructions_.push_back(instruction);
    }
}

void Module::add_frame_index(std::string_view message) {
    ProtoMessage fields(message);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->number <= index_.size()) {
            index_.at(field->number - 1).push_back(field->bytes.substr(0, kLongestLabel));
        }
    }
}

Instruction Module::at(std::string_view location) const {
    const ProtoMessage fields(location);
    if (const std::string_view name = fields.find(kNameInLocation).bytes; !name.empty()) {
        for (std::size_t index = by_name_.empty() ? 0 : instructions_.size(); index < instructions_.size(); ++index) {
            by_name_.emplace(instructions_[index].name, index);
        }
        const auto named = by_name_.find(name);
        return named != by_name_.end() ? instructions_[named->second] : Instruction{name};
    }
    const std::size_t* position = by_id_.find(fields.find(kIdInLocation).value);
    return position != nullptr ? instructions_[*position] : Instruction{};
}

AllocDetail Module::describe(const Instruction& instruction, TraceBuilder& builder) {
    const auto text_id = [&](const std::string& text) { return text.empty() ? TextId::None : builder.text(text); };
    const std::string_view name = instruction.operation.empty() ? instruction.name : instruction.operation;
    return {.tag = text_id(printable(name.substr(0, kLongestLabel))),
            .stack = text_id(stack_of(instruction, builder.header().frames))};
}

std::string Module::stack_of(const Instruction& instruction, FrameTable& table) {
    const auto entry = [this](IndexList list, std::uint64_t id) {
        const std::vector<std::string_view>& entries = index_.at(raw(list) - 1);
        return id > 0 && id <= entries.size() ? entries[id - 1] : "";
    };
    std::vector<std::uint32_t> stack;
    // A frame is a location and its caller's frame. A location is a file, a function and a line.
    for (std::string_view frame = entry(IndexList::Frames, instruction.frame);
         !frame.empty() && stack.size() < kDeepestProgramStack;
         frame = entry(IndexList::Frames, ProtoMessage(frame).find(2).value)) {
        const ProtoMessage location(entry(IndexList::Locations, ProtoMessage(frame).find(1).value));
        stack.push_back(add_frame(table, entry(IndexList::Files, location.find(1).value),
                                  entry(IndexList::Functions, location.find(2).value), location.find(3).value));
    }
    if (stack.empty() && !instruction.file.empty()) {
        stack.push_back(add_frame(table, instruction.file.substr(0, kLongestLabel), "", instruction.line));
    }
    return stack.empty() ? "" : fmt::format("[{}]", fmt::join(stack, ","));
}

std::uint32_t Module::add_frame(FrameTable& table, std::string_view file, std::string_view function,
                                std::uint64_t line) {
    const auto text = [&](std::string_view content) {
        const auto [entry, is_new] = texts_.try_emplace(content, static_cast<std::uint32_t>(table.texts.size()));
        if (is_new) {
            table.texts.push_back(printable(content));
        }
        return entry->second;
    };
    const FrameTable::Frame frame{text(file), text(function), FrameTable::line_number(line)};
    const auto [entry, is_new] =
        frames_.try_emplace({frame.file, frame.function, frame.line}, static_cast<std::uint32_t>(table.frames.size()));
    if (is_new) {
        table.frames.push_back(frame);
    }
    return entry->second;
}

} // namespace allocsim::xla
