#include "traces/formats/xla/program/program.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/formats/xla/program/assignment.hpp"
#include "traces/formats/xla/program/module.hpp"
#include "traces/io/protobuf.hpp"
#include "traces/model/bfc_sizes.hpp"
#include "traces/model/summary.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim::xla {
namespace {

constexpr std::uint32_t kModuleOfHlo = 1;
constexpr std::uint32_t kAssignmentOfHlo = 3;
constexpr std::size_t kMostPartsKept = 10;

/// A time in which a group of buffers that share their bytes has a live member. A group may have several.
struct GroupStay {
    /// The group's first buffer.
    std::size_t group = 0;
    Instruction maker;
    Slot slot{};
};

struct StayEdge {
    std::size_t stay = 0;
    bool is_start = false;
};

/// Turns the events of buffers into the stays of their groups.
class StayFinder {
public:
    StayFinder(const Assignment& assignment, const Module& module)
        : assignment_(assignment), module_(module), states_(assignment.buffers.size()) {
        for (const HeapEvent& event : assignment.events) {
            event.kind == HeapEvent::Kind::Free ? end(event.buffer) : begin(event.buffer, event.shared);
        }
        // Without a trace nothing says when a buffer is live, but those at one offset are never so together.
        std::map<Offset, std::size_t> first_at;
        for (std::size_t buffer = 0; assignment.events.empty() && buffer < states_.size(); ++buffer) {
            begin(buffer, first_at.try_emplace(assignment.buffers[buffer].offset, buffer).first->second);
        }
        for (std::size_t buffer = 0; buffer < states_.size(); ++buffer) {
            end(buffer);
        }
    }

    [[nodiscard]] Bytes size_of(const GroupStay& stay) const { return states_[stay.group].size; }

    std::vector<GroupStay> stays;
    std::vector<StayEdge> edges;

private:
    struct BufferState {
        std::optional<std::size_t> group;
        bool is_live = false;
        // Of the group that it is the first of.
        Bytes size;
        std::size_t live_members = 0;
        std::size_t stay = 0;
    };

    void begin(std::size_t buffer, std::size_t shared) {
        BufferState& member = states_[buffer];
        if (std::exchange(member.is_live, true)) {
            return;
        }
        const std::size_t first = states_[shared].group.value_or(buffer);
        member.group = first;
        BufferState& group = states_[first];
        group.size = std::max(group.size, assignment_.buffers[buffer].size);
        const Instruction maker = module_.at(assignment_.buffers[buffer].location);
        if (group.live_members++ == 0) {
            group.stay = stays.size();
            stays.push_back({first, maker});
            edges.push_back({group.stay, true});
        } else if (stays[group.stay].maker.operation.empty() && !maker.operation.empty()) {
            // The compiler's own instructions, such as the one that clears a loop's result, have no name for users.
            stays[group.stay].maker = maker;
        }
    }

    void end(std::size_t buffer) {
        if (BufferState& member = states_[buffer]; std::exchange(member.is_live, false)) {
            if (BufferState& group = states_[member.group.value_or(buffer)]; --group.live_members == 0) {
                edges.push_back({group.stay, false});
            }
        }
    }

    const Assignment& assignment_;
    const Module& module_;
    std::vector<BufferState> states_;
};

std::vector<std::string> assignment_warnings(const Assignment& assignment) {
    std::vector<std::string> warnings;
    if (assignment.other_heaps > 0) {
        warnings.push_back(fmt::format("the program has {} of temporaries, and this is the largest",
                                       count_of(assignment.other_heaps + 1, "allocation")));
    }
    if (assignment.traces > 1) {
        warnings.emplace_back("the file times each computation apart, and here they follow each other, so the real "
                              "peak may be higher and a new plan is not safe");
    }
    if (assignment.traces == 0 && assignment.buffers.size() > 1) {
        warnings.emplace_back("the file does not say when its temporaries are live, so all count as live at once");
    }
    return warnings;
}

LoadedTrace trace_of_program(std::string_view module_message, std::string_view assignment_message) {
    const Assignment assignment = parse_assignment(assignment_message);
    // Most programs in a profile have no temporaries, and need no names.
    Module module(assignment.buffers.empty() ? "" : module_message);
    StayFinder found(assignment, module);
    TraceBuilder builder;
    // The file does not say what offsets are aligned to. This is the most that XLA would ask.
    std::uint64_t offset_bits = raw(bfc::kGranule);
    for (const auto& [position, is_start] : found.edges) {
        GroupStay& stay = found.stays[position];
        const LogicalBuffer& first = assignment.buffers[stay.group];
        builder.advance_to(Nanos{builder.event_count()});
        if (is_start) {
            stay.slot = builder.alloc({.name = {.value = first.id},
                                       .size = found.size_of(stay),
                                       .queue = builder.queue(0),
                                       .detail = module.describe(stay.maker, builder),
                                       .address = Address{raw(first.offset)}});
            offset_bits |= found.size_of(stay) > 0_B ? raw(first.offset) : 0;
        } else {
            builder.free(stay.slot, builder.queue(0));
        }
    }
    TraceHeader& header = builder.header();
    header.baseline = assignment.other_bytes;
    header.facts.program = {printable(module.name()), assignment.heap_size,
                            Bytes{std::uint64_t{1} << static_cast<unsigned>(std::countr_zero(offset_bits))}};
    header.metadata.emplace_back(kIntervalOriginKey, "0");
    return {.trace = std::move(builder).finish(), .warnings = assignment_warnings(assignment)};
}

/// A module starts with its name, and then comes another name or a computation.
bool starts_like_hlo(std::string_view head) {
    const std::optional<ProtoHead> module = proto_head(head);
    if (!module || !module->field.is_delimited(kModuleOfHlo)) {
        return false;
    }
    const std::optional<ProtoHead> name = proto_head(head.substr(module->length));
    if (!name || !name->field.is_delimited(1) ||
        name->content_length >= std::min(module->content_length, head.size())) {
        return false;
    }
    const std::string_view rest =
        head.substr(std::min(head.size(), module->length + name->length + name->content_length));
    const std::optional<ProtoHead> next = proto_head(rest);
    return next && (next->field.is_delimited(2) || next->field.is_delimited(3));
}

Recording read_hlo_file(Input& input, const ReadOptions& /*options*/) {
    std::array<std::string, 2> parts;
    at_position([&] { return fmt::format("byte {}", input.position()); },
                [&] {
                    ProtoStream fields(input);
                    while (const std::optional<ProtoField> field = fields.next()) {
                        if (field->is_delimited(kModuleOfHlo) || field->is_delimited(kAssignmentOfHlo)) {
                            parts.at(field->number == kModuleOfHlo ? 0 : 1) = fields.content();
                        }
                    }
                });
    if (parts[1].empty()) {
        throw InputError("this XLA program has no buffer assignment, as before it is compiled; of the files that "
                         "--xla_dump_to and --xla_dump_hlo_as_proto write, give the one that ends in "
                         "after_optimizations.hlo.pb");
    }
    LoadedTrace loaded = trace_of_program(parts[0], parts[1]);
    if (loaded.trace.events.empty()) {
        throw InputError(fmt::format("this XLA program has no temporaries to lay out; it needs only the {} of its "
                                     "arguments, results and constants",
                                     format_size(loaded.trace.header.baseline)));
    }
    return Recording(std::move(loaded));
}

} // namespace

LoadedTrace read_program(std::string_view message) {
    const ProtoMessage fields(message);
    return trace_of_program(fields.find(kModuleOfHlo).bytes, fields.find(kAssignmentOfHlo).bytes);
}

std::vector<BlockPart> parts_at_peak(const Trace& program) {
    std::vector<const Event*> live(program.slot_count);
    for (const Event& event : std::span(program.events.data(), summarize(program).peak_event + 1)) {
        live[raw(event.slot())] = event.op == Op::Alloc ? &event : nullptr;
    }
    std::map<std::string_view, BlockPart> by_name;
    for (const Event* alloc : live) {
        if (alloc != nullptr && alloc->size() > 0_B) {
            BlockPart& part = by_name[program.text(program.detail(*alloc).tag)];
            part.bytes = saturating_add(part.bytes, alloc->size());
            ++part.buffers;
        }
    }
    std::vector<BlockPart> parts;
    parts.reserve(by_name.size());
    for (const auto& [name, part] : by_name) {
        parts.push_back({std::string(name), part.bytes, part.buffers});
    }
    std::ranges::stable_sort(parts, std::greater{}, &BlockPart::bytes);
    parts.resize(std::min(parts.size(), kMostPartsKept));
    return parts;
}

} // namespace allocsim::xla

namespace allocsim {

Format xla_hlo_format() {
    return {.name = "xla-hlo",
            .title = "compiled XLA programs",
            .sniff = {.start = xla::starts_like_hlo},
            .read = xla::read_hlo_file};
}

} // namespace allocsim
