#include "sim/analysis/fidelity.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string describe_call(const std::vector<RecordedCall>& calls, std::size_t index) {
    if (index >= calls.size()) {
        return "no driver call";
    }
    const RecordedCall& call = calls[index];
    return fmt::format("{} of {} bytes at {:#x}", kDriverCallNames.at(raw(call.call)), raw(call.range.size),
                       raw(call.range.address));
}

std::string describe_result(std::optional<Address> address) {
    return address ? fmt::format("a block at {:#x}", raw(*address)) : "a failure";
}

} // namespace

Flow FidelityCheck::take(const RunChunk& chunk) {
    auto placement = chunk.placements.begin();
    auto note = chunk.notes.begin();
    for (std::size_t index = chunk.first_event; index <= chunk.end_event; ++index) {
        for (; note != chunk.notes.end() && event_at(note->moment) <= index; ++note) {
            if (const auto* call = std::get_if<DeviceCall>(&note->what)) {
                note_call(*call);
            }
        }
        if (index == chunk.end_event) {
            break;
        }
        const Event& event = trace_.events[index];
        if (event.op == Op::Driver) {
            recorded_.push_back(trace_.recorded_call(event));
        }
        if (event.owns_driver_calls() || index + 1 == trace_.events.size()) {
            compare_calls(index);
        }
        if (event.op == Op::Alloc) {
            compare_alloc(index, BlockId{allocs_++}, *placement++);
        }
    }
    return until_ == Until::Difference && fidelity_.first_difference ? Flow::Stop : Flow::Continue;
}

void FidelityCheck::note_call(const DeviceCall& call) {
    bases_.resize(std::max<std::size_t>(bases_.size(), raw(call.segment.id) + 1));
    bases_[raw(call.segment.id)] = call.segment.address;
    // Recordings have the first four kinds, under the same numbers.
    static_assert(raw(CallKind::Unmap) == raw(DriverCall::Unmap));
    if (!call.is_adopted && call.kind <= CallKind::Unmap) {
        replayed_.push_back({static_cast<DriverCall>(call.kind), {call.segment.address + call.offset, call.size}});
    }
}

void FidelityCheck::compare_calls(std::size_t event) {
    fidelity_.driver_events += recorded_.size();
    for (std::size_t index = 0; index < std::max(recorded_.size(), replayed_.size()); ++index) {
        if (index < std::min(recorded_.size(), replayed_.size()) && recorded_[index] == replayed_[index]) {
            ++fidelity_.driver_events_matched;
        } else if (!fidelity_.first_difference) {
            differ(event, describe_call(recorded_, index), describe_call(replayed_, index));
        }
    }
    recorded_.clear();
    replayed_.clear();
}

void FidelityCheck::compare_alloc(std::size_t event, BlockId block, const Placement& placement) {
    const Event& request = trace_.events[event];
    if (event < trace_.start_blocks || (!request.has_address() && !request.failed())) {
        return;
    }
    const auto recorded = request.failed() ? std::nullopt : std::optional{trace_.addresses[raw(block)]};
    std::optional<Address> replayed;
    if (placement.status == Status::Ok) {
        replayed = bases_.at(raw(placement.handle.segment)) + placement.offset;
    }
    fidelity_.allocs += recorded ? 1U : 0U;
    fidelity_.allocs_matched += recorded && recorded == replayed ? 1U : 0U;
    if (recorded != replayed && !fidelity_.first_difference) {
        differ(event, describe_result(recorded), describe_result(replayed));
    }
}

void FidelityCheck::differ(std::size_t event, std::string recorded, std::string replayed) {
    fidelity_.first_difference = {trace_.number_in_file(event), std::move(recorded), std::move(replayed)};
}

} // namespace allocsim
