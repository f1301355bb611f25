#include "sim/analysis/verifier.hpp"

namespace allocsim {
namespace {

constexpr unsigned kSlotBits = 32;
constexpr std::size_t kHintsInBatch = 64;
constexpr std::size_t kHintsAhead = 2;

Slot slot_of_intruder(Uint128 key) { return Slot{static_cast<std::uint32_t>(key)}; }

} // namespace

Verifier::Verifier(const Trace& trace, const Ledger& ledger)
    : trace_(trace), ledger_(ledger), standings_(trace.slot_count + 1), hints_{disjoint_.hint_for({}, {})} {}

[[gnu::flatten]] void Verifier::expect(std::span<const Placement> coming) {
    if (++hint_ == hints_.size()) {
        hint_ = 0;
        hints_.clear();
        for (const Placement& placement : coming.first(std::min(coming.size(), kHintsInBatch))) {
            hints_.push_back(disjoint_.hint_for(placement.handle.segment, placement.offset));
        }
    }
    hints_[std::min(hint_ + kHintsAhead, hints_.size() - 1)].prefetch();
}

[[gnu::flatten]] void Verifier::check_grant(std::size_t event, const Placement& placement) {
    const Event& request = trace_.events[event];
    const GrantedBlock& block = block_in(request.slot());
    standings_[raw(request.slot())] = {};
    check_overlap(event, request.slot());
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

void Verifier::check_overlap(std::size_t event, Slot slot) {
    const GrantedBlock& block = block_in(slot);
    if (block.extent.range.empty()) {
        return;
    }
    const GrantedBlock* lowest = intruders_.empty() ? nullptr : lowest_intruder_in(block.extent);
    const std::optional<Bookmark> bookmark =
        lowest == nullptr ? disjoint_.try_insert(block.extent, slot, hints_[hint_]) : std::nullopt;
    if (bookmark) [[likely]] {
        standings_[raw(slot)].bookmark = *bookmark;
    } else {
        add_intruder(event, slot, lowest);
    }
}

void Verifier::add_intruder(std::size_t event, Slot slot, const GrantedBlock* lowest) {
    const GrantedBlock& block = block_in(slot);
    disjoint_.visit(block.extent, [&](const auto& live) {
        if (lowest == nullptr || live.extent.range.start <= lowest->extent.range.start) {
            lowest = &block_in(live.value);
        }
        return false;
    });
    if (lowest != nullptr) {
        report({ViolationKind::Overlap, event, block.id, lowest->id});
    }
    intruders_.insert(intruder_key(slot), {block.extent.end_key()});
    standings_[raw(slot)].overlaps = true;
}

void Verifier::note_free(Slot slot) {
    const Extent& extent = block_in(slot).extent;
    if (standings_[raw(slot)].overlaps) {
        intruders_.erase(intruder_key(slot));
    } else if (!extent.range.empty()) {
        disjoint_.erase(extent, standings_[raw(slot)].bookmark);
    }
}

void Verifier::check_release(std::size_t event, const Extent& extent) {
    disjoint_.visit(extent, [&](const auto& live) {
        report_out_of_bounds(event, live.value);
        return true;
    });
    for (auto at = intruders_.first_at_least(extent.start_key() + 1); at && (at.key() >> kSlotBits) < extent.end_key();
         at = at.next()) {
        if (at.value().weight > extent.start_key()) {
            report_out_of_bounds(event, slot_of_intruder(at.key()));
        }
    }
}

Uint128 Verifier::intruder_key(Slot slot) const { return (block_in(slot).extent.start_key() << kSlotBits) | raw(slot); }

const GrantedBlock* Verifier::lowest_intruder_in(const Extent& extent) const {
    const auto first = intruders_.first_at_least(extent.start_key() + 1);
    if (!first || (first.key() >> kSlotBits) >= extent.end_key()) {
        return nullptr;
    }
    return &block_in(slot_of_intruder(first.key()));
}

void Verifier::report_out_of_bounds(std::size_t event, Slot slot) {
    if (!std::exchange(standings_[raw(slot)].is_out_of_bounds, true)) {
        report({ViolationKind::OutOfBounds, event, block_in(slot).id});
    }
}

void Verifier::report(Violation violation) {
    if (verdict_.count++ < Verdict::kMostListed) {
        violation.event = trace_.number_in_file(violation.event);
        verdict_.listed.push_back(violation);
    }
}

} // namespace allocsim
