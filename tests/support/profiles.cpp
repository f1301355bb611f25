#include "tests/support/profiles.hpp"

#include "tests/support/traces.hpp"
#include "traces/io/protobuf.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

namespace allocsim::test {
namespace {

std::string named_entries(std::uint32_t number, std::initializer_list<std::string_view> names) {
    std::string entries;
    std::uint64_t key = 0;
    for (const std::string_view name : names) {
        entries += proto(number, proto(1, ++key) + proto(2, proto(2, name)));
    }
    return entries;
}

/// Keeps the heap in plain maps, and works every figure out anew.
class BfcWitness final : public RunObserver {
public:
    BfcWitness(const Trace& trace, Bytes limit) : trace_(trace), limit_(limit) {}

    Flow take(const RunChunk& chunk) override {
        auto placement = chunk.placements.begin();
        auto note = chunk.notes.begin();
        for (std::size_t index = chunk.first_event; index < chunk.end_event; ++index) {
            for (; note != chunk.notes.end() && event_at(note->moment) <= index; ++note) {
                take_call(std::get<DeviceCall>(note->what));
            }
            const Event& event = trace_.events[index];
            if (event.op == Op::Alloc && placement->status != Status::Ok) {
                write_log(event.size());
                return Flow::Stop;
            }
            ProfiledEvent& block = in_slot_[event.slot()];
            block.is_alloc = event.op == Op::Alloc;
            if (block.is_alloc) {
                block.block = {regions_.at(placement->handle.segment).address + placement->offset, placement->length};
                block.requested = event.size();
                live_[block.block.address] = placement++->length;
            } else {
                live_.erase(block.block.address);
            }
            add_event(block);
        }
        return Flow::Continue;
    }

    ModelledRun result;

private:
    void take_call(const DeviceCall& call) {
        if (call.kind == CallKind::Reserve) {
            regions_[call.segment.id] = {call.segment.address, call.size};
        } else {
            regions_.erase(call.segment.id);
        }
    }

    /// Each with whether it is live.
    [[nodiscard]] std::vector<std::pair<AddressRange, bool>> chunks_of(AddressRange region) const {
        std::vector<std::pair<AddressRange, bool>> chunks;
        for (Address at = region.address; at < region.end(); at = chunks.back().first.end()) {
            const auto next = live_.lower_bound(at);
            const Address start = next != live_.end() ? std::min(next->first, region.end()) : region.end();
            chunks.emplace_back(AddressRange{at, start == at ? next->second : start - at}, start == at);
        }
        return chunks;
    }

    void add_event(ProfiledEvent event) {
        Bytes free;
        Bytes largest;
        event.live = 0_B;
        for (const auto& region : regions_) {
            for (const auto& [chunk, is_live] : chunks_of(region.second)) {
                (is_live ? event.live : free) += chunk.size;
                largest = std::max(largest, is_live ? 0_B : chunk.size);
            }
        }
        event.peak = std::max(event.live, result.events.empty() ? 0_B : result.events.back().peak);
        event.fragmentation = free == 0_B ? std::nan("") : std::stod(fmt::format("{:g}", 1 - ratio(largest, free)));
        result.peak_reserved = std::max(result.peak_reserved, event.live + free);
        result.events.push_back(event);
    }

    void write_log(Bytes request) {
        result.log = fmt::format("Allocator (GPU_0_bfc) ran out of memory trying to allocate 1B (rounded to {})\n",
                                 raw(request + padding_for(request, 256_B)));
        for (const auto& region : regions_) {
            result.log += fmt::format("Next region of size {}\n", raw(region.second.size));
            for (const auto& [chunk, is_live] : chunks_of(region.second)) {
                result.log += fmt::format("{} at {:x} of size {} next 1\n", is_live ? "InUse" : "Free ",
                                          raw(chunk.address), raw(chunk.size));
            }
        }
        result.log += fmt::format("Stats:\nLimit: {}\nInUse: {}\nNumAllocs: {}\n", raw(limit_),
                                  result.events.empty() ? 0 : raw(result.events.back().live),
                                  std::ranges::count(result.events, true, &ProfiledEvent::is_alloc));
    }

    const Trace& trace_;
    Bytes limit_;
    std::map<SegmentId, AddressRange> regions_;
    std::map<Address, Bytes> live_;
    std::map<Slot, ProfiledEvent> in_slot_;
};

} // namespace

std::string proto(std::uint32_t number, std::uint64_t value) { return proto_varint_field(number, value); }

std::string proto(std::uint32_t number, std::string_view content) {
    std::string head = proto_varint_field(number, content.size());
    head[0] = static_cast<char>(head[0] | 2);
    return head.append(content);
}

std::string profile_of(std::span<const ProfiledEvent> events, Bytes limit) {
    const std::string call = proto(4, proto(1, 3) + proto(3, 1000 * (events.size() + 1)));
    std::array lines{call, call};
    for (std::size_t index = 0; index < events.size(); ++index) {
        const ProfiledEvent& event = events[index];
        std::string message = proto(1, event.is_alloc ? 1 : 2) + proto(2, 1000 * event.time.value_or(index));
        message += proto(4, proto(1, 1) + proto(5, "GPU_0_bfc"));
        std::uint64_t key = 1;
        for (const Bytes figure : {event.block.address - Address{}, event.requested, event.block.size, event.live,
                                   limit - event.live, event.peak}) {
            message += proto(4, proto(1, ++key) + proto(4, raw(figure)));
        }
        const auto real = std::bit_cast<std::array<char, 8>>(event.fragmentation);
        lines.at(index % 2) += proto(4, message + proto(4, proto(1, ++key) + '\x11' + std::string(real.data(), 8)));
    }
    return proto(1, proto(2, "/host:CPU") + proto(3, lines[0]) + proto(3, lines[1]) +
                        named_entries(4, {"MemoryAllocation", "MemoryDeallocation", "PjitFunction(step)"}) +
                        named_entries(5, {"allocator_name", "addr", "requested_bytes", "allocation_bytes",
                                          "bytes_allocated", "bytes_available", "peak_bytes_in_use", "fragmentation"}));
}

std::string programs_plane(std::string_view program) {
    return proto(1, proto(2, "/host:metadata") +
                        proto(4, proto(1, 1) + proto(2, proto(2, "jit_step(7)") + proto(5, proto(6, program)))));
}

ModelledRun run_bfc(std::string_view shorthand, const std::string& spec, Bytes limit, Bytes device) {
    const Trace trace = sketch(shorthand);
    BfcWitness witness(trace, limit);
    run_on_model(trace, StrategyChoice(spec).with(fmt::format("memory-limit={}", raw(limit))), with_capacity(device),
                 std::array<RunObserver*, 1>{&witness});
    return std::move(witness.result);
}

} // namespace allocsim::test
