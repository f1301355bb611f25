#include "traces/formats/xla/program/assignment.hpp"

#include "traces/formats/xla/allocator.hpp"
#include "traces/io/protobuf.hpp"

#include <fmt/format.h>

namespace allocsim::xla {
namespace {

// The numbers of fields.
enum class AssignmentField : std::uint32_t { Buffer = 1, Allocation = 3, Trace = 4 };
enum class AllocationField : std::uint32_t {
    Size = 2,
    ThreadLocal = 3,
    Parameter = 5,
    Output = 7,
    Colour = 8,
    Slice = 9,
    Constant = 12
};
enum class BufferField : std::uint32_t { Id = 1, Size, Location };
enum class SliceField : std::uint32_t { Buffer = 1, Offset };
enum class HeapEventField : std::uint32_t { Kind = 1, Buffer = 2, Shared = 5 };
constexpr std::uint32_t kEventOfTrace = 1;

template <class Field, class Visit>
void for_each_field(std::string_view message, Field number, Visit visit) {
    ProtoMessage fields(message);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->is_delimited(static_cast<std::uint32_t>(number))) {
            visit(field->bytes);
        }
    }
}

template <class Field>
std::uint64_t number_in(std::string_view message, Field field) {
    return ProtoMessage(message).find(raw(field)).value;
}

template <class Field>
Bytes size_in(std::string_view message, Field field) {
    const Bytes size{number_in(message, field)};
    if (size > kLargestFigure) {
        throw InputError("the buffer assignment has a negative or impossible size or offset; the file is damaged");
    }
    return size;
}

/// Adds up the allocations, and returns the heap's message.
std::string_view find_heap(std::string_view message, Assignment& assignment) {
    std::string_view heap;
    Bytes total;
    std::size_t heaps = 0;
    for_each_field(message, AssignmentField::Allocation, [&](std::string_view allocation) {
        const auto has = [&](AllocationField flag) { return number_in(allocation, flag) != 0; };
        const bool is_given = has(AllocationField::Parameter) || has(AllocationField::Constant);
        // Another colour is another kind of memory, and what is local to a thread is on its stack.
        if (has(AllocationField::Colour) || (!is_given && has(AllocationField::ThreadLocal))) {
            return;
        }
        const Bytes size = size_in(allocation, AllocationField::Size);
        total = saturating_add(total, size);
        if (!is_given && !has(AllocationField::Output) && size > 0_B) {
            ++heaps;
            heap = size > assignment.heap_size ? allocation : heap;
            assignment.heap_size = std::max(assignment.heap_size, size);
        }
    });
    assignment.other_bytes = std::min(total - assignment.heap_size, kLargestFigure);
    assignment.other_heaps = heaps > 0 ? heaps - 1 : 0;
    return heap;
}

/// A trace names its allocation too, but by a number that XLA changes afterwards. So its buffers tell which it is of.
void add_trace(std::string_view trace, const IntMap<std::size_t>& positions, Assignment& assignment) {
    const std::size_t before = assignment.events.size();
    for_each_field(trace, kEventOfTrace, [&](std::string_view event) {
        const std::uint64_t kind = number_in(event, HeapEventField::Kind);
        if (kind > raw(HeapEvent::Kind::ShareWith)) {
            throw InputError(fmt::format("a heap trace has an event of the unknown kind {}", kind));
        }
        if (const std::size_t* buffer = positions.find(number_in(event, HeapEventField::Buffer))) {
            const std::size_t* shared = kind == raw(HeapEvent::Kind::ShareWith)
                                            ? positions.find(number_in(event, HeapEventField::Shared))
                                            : nullptr;
            assignment.events.push_back(
                {static_cast<HeapEvent::Kind>(kind), *buffer, shared != nullptr ? *shared : *buffer});
        }
    });
    assignment.traces += assignment.events.size() > before ? 1U : 0U;
}

} // namespace

Assignment parse_assignment(std::string_view message) {
    Assignment assignment;
    IntMap<Offset> offsets;
    for_each_field(find_heap(message, assignment), AllocationField::Slice, [&](std::string_view slice) {
        offsets[number_in(slice, SliceField::Buffer)] = Offset{} + size_in(slice, SliceField::Offset);
    });
    IntMap<std::size_t> positions;
    for_each_field(message, AssignmentField::Buffer, [&](std::string_view buffer) {
        const std::uint64_t id = number_in(buffer, BufferField::Id);
        if (const std::optional<Offset> offset = offsets.take(id)) {
            positions[id] = assignment.buffers.size();
            assignment.buffers.push_back({id, size_in(buffer, BufferField::Size), *offset,
                                          ProtoMessage(buffer).find(raw(BufferField::Location)).bytes});
        }
    });
    for_each_field(message, AssignmentField::Trace,
                   [&](std::string_view trace) { add_trace(trace, positions, assignment); });
    return assignment;
}

} // namespace allocsim::xla
