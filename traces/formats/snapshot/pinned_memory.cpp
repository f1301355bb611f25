#include "traces/formats/snapshot/pinned_memory.hpp"

#include "traces/formats/shared/block_pairer.hpp"

#include <ranges>

namespace allocsim::snapshot {
namespace {

RecordedBlock labelled_block(Address address, Bytes size, Label label) {
    return {.size = size,
            .address = address,
            .detail = {.tag = label.tag, .stack = label.stack, .category = label.category}};
}

/// A history that lacks `free_completed` has only the other.
bool ends_block(const DeviceState& host, const HistoryEvent& event) {
    return event.action == (host.has(Action::FreeCompleted) ? Action::FreeCompleted : Action::FreeRequested);
}

/// Those that were live when the history began, by address.
std::map<Address, RecordedBlock> first_blocks(const DeviceState& host) {
    std::map<Address, RecordedBlock> live;
    for (const FinalBlock& block : host.blocks) {
        live[block.range.address] = labelled_block(block.range.address, block.requested, block.label);
    }
    for (const HistoryEvent& event : std::span<const HistoryEvent>(host.history) | std::views::reverse) {
        if (event.action == Action::Alloc) {
            live.erase(event.range.address);
        } else if (ends_block(host, event)) {
            live[event.range.address] = labelled_block(event.range.address, event.range.size, {});
        }
    }
    return live;
}

Bytes most_reserved(const DeviceState& host) {
    Bytes held;
    for (const Memory& memory : host.memory) {
        held = saturating_add(held, memory.range.size);
    }
    Bytes most = held;
    for (const HistoryEvent& event : std::span<const HistoryEvent>(host.history) | std::views::reverse) {
        held = saturating_add(held, event.is_release() ? event.range.size : 0_B);
        held = saturating_sub(held, event.is_growth() ? event.range.size : 0_B);
        most = std::max(most, held);
    }
    return most;
}

} // namespace

LoadedTrace trace_of_host(DeviceState host) {
    TraceBuilder& builder = host.builder;
    builder.header().facts.peak_reserved = most_reserved(host);
    BlockPairer pairer(builder);
    for (const auto& [address, block] : first_blocks(host)) {
        pairer.alloc(block);
    }
    Nanos origin;
    for (const HistoryEvent& event : host.history) {
        origin = origin == Nanos{} ? event.time : origin;
        builder.advance_to(saturating_sub(event.time, origin));
        if (event.action == Action::Alloc) {
            pairer.alloc(labelled_block(event.range.address, event.range.size, host.labels[event.label]));
        } else if (ends_block(host, event)) {
            pairer.free({.size = event.range.size, .address = event.range.address});
        }
    }
    LoadedTrace loaded{.trace = std::move(builder).finish()};
    pairer.append_warnings(loaded.warnings);
    return loaded;
}

} // namespace allocsim::snapshot
