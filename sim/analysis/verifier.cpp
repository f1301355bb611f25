#include "sim/analysis/verifier.hpp"

namespace allocsim {
namespace {

constexpr unsigned kSlotBits = 32;
Slot slot_of_intruder(Uint128 key) { return Slot{static_cast<std::uint32_t>(key)}; }

} // namespace

Verifier::Verifier(const Trace& trace, const Ledger& ledger)
    : trace_(trace), ledger_(ledger), disjoint_(trace.slot_count + 1), standings_(trace.slot_count) {}

void Verifier::check_grant(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    const GrantedBlock block = ledger_.block_in(request.slot());
    standings_[raw(request.slot())] = {};
    if (!block.extent.range.empty() && (!intruders_.empty() || !disjoint_.try_insert(request.slot(), block.extent)))
        [[unlikely]] {
        check_among_intruders(event, request.slot());
    }
    if (ledger_.has_busy_bytes()) {
        if (const std::optional<BlockId> freed = ledger_.unsafe_for(block.extent, request.queue)) {
            report({ViolationKind::Hazard, event, block.id, freed});
        }
    }
    if (!ledger_.has_segments()) [[unlikely]] {
        return;
    }
    if (!is_multiple(placement.offset, trace_.detail(request).align)) {
        report({ViolationKind::Misaligned, event, block.id});
    }
    if (placement.length < request.size()) {
        report({ViolationKind::TooShort, event, block.id});
    }
    if (!ledger_.holds(block.extent)) {
        report_out_of_bounds(event, request.slot());
    }
}

void Verifier::check_among_intruders(std::size_t event, Slot slot) {
    const GrantedBlock block = ledger_.block_in(slot);
    std::optional<GrantedBlock> lowest = lowest_intruder_in(block.extent);
    if (!lowest && disjoint_.try_insert(slot, block.extent)) {
        return;
    }
    disjoint_.visit(block.extent, [&](Slot live) {
        if (!lowest || ledger_.block_in(live).extent.range.start <= lowest->extent.range.start) {
            lowest = ledger_.block_in(live);
        }
        return false;
    });
    if (lowest) {
        report({ViolationKind::Overlap, event, block.id, lowest->id});
    }
    intruders_.insert(intruder_key(slot), {block.extent.end_key()});
    standings_[raw(slot)].overlaps = true;
}

void Verifier::note_free(Slot slot) {
    if (standings_[raw(slot)].overlaps) [[unlikely]] {
        intruders_.erase(intruder_key(slot));
    } else if (!ledger_.block_in(slot).extent.range.empty()) {
        disjoint_.erase(slot);
    }
}

void Verifier::check_release(std::size_t event, const Extent& extent) {
    disjoint_.visit(extent, [&](Slot live) {
        report_out_of_bounds(event, live);
        return true;
    });
    for (auto at = intruders_.first_at_least(extent.start_key() + 1); at && (at.key() >> kSlotBits) < extent.end_key();
         at = at.next()) {
        if (at.value().weight > extent.start_key()) {
            report_out_of_bounds(event, slot_of_intruder(at.key()));
        }
    }
}

Uint128 Verifier::intruder_key(Slot slot) const {
    return (ledger_.block_in(slot).extent.start_key() << kSlotBits) | raw(slot);
}

std::optional<GrantedBlock> Verifier::lowest_intruder_in(const Extent& extent) const {
    const auto first = intruders_.first_at_least(extent.start_key() + 1);
    if (!first || (first.key() >> kSlotBits) >= extent.end_key()) {
        return std::nullopt;
    }
    return ledger_.block_in(slot_of_intruder(first.key()));
}

void Verifier::report_out_of_bounds(std::size_t event, Slot slot) {
    if (!std::exchange(standings_[raw(slot)].is_out_of_bounds, true)) {
        report({ViolationKind::OutOfBounds, event, ledger_.block_in(slot).id});
    }
}

void Verifier::report(Violation violation) {
    if (verdict_.count++ < Verdict::kMostListed) {
        violation.event = trace_.number_in_file(violation.event);
        verdict_.listed.push_back(violation);
    }
}

} // namespace allocsim
