#pragma once

#include "sim/analysis/findings.hpp"
#include "sim/analysis/ledger.hpp"

namespace allocsim {

/// Judges each grant against the ledger. It reports, and carries on.
class Verifier {
public:
    Verifier(const Trace& trace, const Ledger& ledger);

    [[nodiscard]] const Verdict& verdict() const { return verdict_; }

    /// Call once the ledger has the block.
    void check_grant(std::size_t event, const Placement& placement);
    /// Call while the ledger still has the block.
    void note_free(Slot slot);
    /// Memory that is given back must have no live block in it.
    void check_release(std::size_t event, const Extent& extent);

private:
    struct IntruderEnd {
        Uint128 weight = 0;
    };
    struct Standing {
        bool overlaps = false;
        bool is_out_of_bounds = false;
    };

    [[nodiscard]] const GrantedBlock& block_in(Slot slot) const { return *ledger_.block_in(slot); }
    [[nodiscard]] Uint128 intruder_key(Slot slot) const;
    [[nodiscard]] const GrantedBlock* lowest_intruder_in(const Extent& extent) const;
    void check_overlap(std::size_t event, Slot slot);
    void report_out_of_bounds(std::size_t event, Slot slot);
    void report(Violation violation);

    const Trace& trace_;
    const Ledger& ledger_;
    /// The live blocks that overlapped none when they were granted: in a sound run, all of them.
    RangeMap<Slot> disjoint_;
    /// The others, by start and slot, weighted by their ends: an interval tree.
    SortedMap<Uint128, IntruderEnd> intruders_;
    /// By slot.
    std::vector<Standing> standings_;
    Verdict verdict_;
};

} // namespace allocsim
