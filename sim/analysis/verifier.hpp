#pragma once

#include "sim/analysis/findings.hpp"
#include "sim/analysis/ledger.hpp"

namespace allocsim {

/// Judges each grant against the ledger. It reports, and carries on.
class Verifier {
public:
    Verifier(const Trace& trace, const Ledger& ledger);

    [[nodiscard]] const Verdict& verdict() const { return verdict_; }

    // These two only fetch ahead what will be needed. No verdict depends on them.
    /// For each event, a few events before it. Takes any number, as the ledger does.
    void prefetch(Slot slot) {
        const std::size_t index = std::min<std::size_t>(raw(slot), standings_.size() - 1);
        prefetch_object(standings_[index]);
        // An earlier call's standing has arrived by now.
        const std::size_t earlier = std::exchange(prefetched_[prefetches_++ % prefetched_.size()], index);
        disjoint_.prefetch(standings_[earlier].bookmark);
    }
    /// Before each request: its placement, and any that are known to follow.
    void expect(std::span<const Placement> coming);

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
        /// In `disjoint_`, unless it overlaps.
        Bookmark bookmark{};
        bool overlaps = false;
        bool is_out_of_bounds = false;
    };

    [[nodiscard]] const GrantedBlock& block_in(Slot slot) const { return *ledger_.block_in(slot); }
    [[nodiscard]] Uint128 intruder_key(Slot slot) const;
    [[nodiscard]] const GrantedBlock* lowest_intruder_in(const Extent& extent) const;
    void check_overlap(std::size_t event, Slot slot);
    [[gnu::noinline]] void add_intruder(std::size_t event, Slot slot, const GrantedBlock* lowest);
    void report_out_of_bounds(std::size_t event, Slot slot);
    void report(Violation violation);

    const Trace& trace_;
    const Ledger& ledger_;
    /// The live blocks that overlapped none when they were granted: in a sound run, all of them.
    RangeMap<Slot> disjoint_;
    /// The others, by start and slot, weighted by their ends: an interval tree.
    SortedMap<Uint128, IntruderEnd> intruders_;
    /// By slot, plus one so that `prefetch` never meets an empty table.
    std::vector<Standing> standings_;
    /// For a batch of requests, of which `hint_` is the present one.
    std::vector<RangeMap<Slot>::Hint> hints_;
    std::size_t hint_ = 0;
    std::array<std::size_t, 4> prefetched_{};
    std::size_t prefetches_ = 0;
    Verdict verdict_;
};

} // namespace allocsim
