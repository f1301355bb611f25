#include "sim/hardware/record/process_blocks.hpp"

namespace allocsim {
namespace {

constexpr std::array<std::string_view, raw(raw_log::Origin::Count)> kOriginTags{"plain", "pitched", "managed",
                                                                                "pool",  "virtual", "graph"};

} // namespace

ProcessBlocks::ProcessBlocks(DeviceTrace& trace, const ProcessLog& log, StreamOrder& streams,
                             const std::string& tag_suffix)
    : trace_(trace), log_(log), streams_(streams) {
    for (const std::string_view tag : kOriginTags) {
        tags_.push_back(std::string(tag) + tag_suffix);
    }
}

void ProcessBlocks::request(const raw_log::Record& record) {
    const bool is_pooled = record.origin == raw_log::Origin::Pool;
    const bool is_virtual = record.origin == raw_log::Origin::Virtual;
    const bool has_succeeded = record.kind == raw_log::Kind::Alloc;
    if (record.origin == raw_log::Origin::Graph || (is_pooled && streams_.is_captured(record))) {
        if (is_in_trace(record.device)) {
            ++trace_.graph_requests;
            trace_.graph_bytes = saturating_add(trace_.graph_bytes, Bytes{record.size});
        }
        in_graphs_.insert(Address{record.address});
        return;
    }
    if (const Serial* old = has_succeeded && !is_virtual ? by_address_.find(record.address) : nullptr) {
        trace_.implied_frees += live_.count(*old);
        drop_reference(*old);
    }
    Allocation allocation{{}, is_pooled || is_virtual ? std::nullopt : std::optional{record.context}};
    if (is_in_trace(record.device)) {
        streams_.note_block_event();
        const QueueId queue = is_pooled ? streams_.enqueue_request(record) : trace_.host_queue();
        allocation.block = trace_.request(record, queue, trace_.builder().text(tags_[raw(record.origin)]));
    }
    if (has_succeeded) {
        live_[++requests_] = allocation;
        if (is_virtual) {
            handles_[record.object] = {requests_, 1};
        } else {
            by_address_[record.address] = requests_;
        }
    }
}

std::optional<std::uint64_t> ProcessBlocks::free(const raw_log::Record& record) {
    const bool is_async = record.kind == raw_log::Kind::FreeAsync;
    if (is_async && streams_.is_captured(record)) {
        return std::nullopt;
    }
    const auto live = live_.find(by_address_.take(record.address).value_or(0));
    if (live == live_.end()) {
        trace_.unknown_frees += in_graphs_.contains(Address{record.address}) ? 0U : 1U;
        return std::nullopt;
    }
    const Allocation allocation = live->second;
    if (is_async && allocation.block) {
        streams_.note_block_event();
        trace_.free(*allocation.block, streams_.enqueue_free(record));
        live_.erase(live);
    } else {
        drop_reference(live->first);
    }
    // Freeing a pool's block waits for nothing; the program must have waited.
    return is_async ? std::nullopt : allocation.context;
}

void ProcessBlocks::map(const raw_log::Record& record) {
    // A handle that was imported is another process's memory.
    if (const auto handle = handles_.find(record.object); handle != handles_.end()) {
        mappings_[Address{record.address}] = {Bytes{record.size}, handle->second.serial};
        add_reference(handle->second.serial);
    }
}

void ProcessBlocks::retain(const raw_log::Record& record) {
    const auto after = mappings_.upper_bound(Address{record.address});
    if (after == mappings_.begin()) {
        return;
    }
    const auto& [start, mapping] = *std::prev(after);
    if (Address{record.address} - start < mapping.size) {
        Handle& handle = handles_[record.object];
        handle = {mapping.serial, handle.holders + 1};
        add_reference(mapping.serial);
    }
}

void ProcessBlocks::unmap(const raw_log::Record& record) {
    const Address start{record.address};
    auto mapping = mappings_.lower_bound(start);
    while (mapping != mappings_.end() && mapping->first - start < Bytes{record.size}) {
        drop_reference(mapping->second.serial);
        mapping = mappings_.erase(mapping);
    }
}

void ProcessBlocks::release(const raw_log::Record& record) {
    if (const auto handle = handles_.find(record.object); handle != handles_.end()) {
        drop_reference(handle->second.serial);
        if (--handle->second.holders == 0) {
            handles_.erase(handle);
        }
    }
}

void ProcessBlocks::trim(const raw_log::Record& record) {
    if (is_in_trace(record.device)) {
        trace_.builder().trim();
    }
}

void ProcessBlocks::free_all(std::optional<std::uint64_t> context) {
    for (auto live = live_.begin(); live != live_.end();) {
        auto& [serial, allocation] = *live++;
        if (!context || allocation.context == context) {
            allocation.references = 1;
            drop_reference(serial);
        }
    }
}

bool ProcessBlocks::is_in_trace(std::uint16_t device) {
    const auto [known, is_new] = is_traced_device_.try_emplace(device);
    if (is_new) {
        known->second = log_.device_name(device) == trace_.device();
    }
    return known->second;
}

void ProcessBlocks::add_reference(Serial serial) {
    if (const auto live = live_.find(serial); live != live_.end()) {
        ++live->second.references;
    }
}

void ProcessBlocks::drop_reference(Serial serial) {
    const auto live = live_.find(serial);
    if (live == live_.end() || --live->second.references > 0) {
        return;
    }
    if (const std::optional<DeviceTrace::Block>& block = live->second.block) {
        streams_.note_block_event();
        trace_.free(*block);
    }
    live_.erase(live);
}

} // namespace allocsim
