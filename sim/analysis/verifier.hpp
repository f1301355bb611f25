#pragma once

#include "sim/analysis/findings.hpp"
#include "sim/analysis/ledger.hpp"
#include "sim/analysis/live_ranges.hpp"

namespace allocsim {

/// Judges each grant against the ledger. It reports, and carries on.
class Verifier {
public:
    Verifier(const Trace& trace, const Ledger& ledger);

    [[nodiscard]] const Verdict& verdict() const { return verdict_; }

    // These two only fetch ahead what will be needed. No verdict depends on them.
    /// For each event, a few events before it. The slot may be one past the last.
    void prefetch(Slot slot) {
        disjoint_.prefetch(slot);
        // An earlier call's node has arrived by now.
        disjoint_.prefetch_below(std::exchange(prefetched_[prefetches_++ % prefetched_.size()], slot));
    }
    /// Before each request: its placement, and any that are known to follow.
    void prefetch(std::span<const Placement> coming) const {
        constexpr std::size_t kStep = 2;
        if (coming.size() > 3 * kStep) {
            disjoint_.prefetch_guess(coming[3 * kStep].handle.segment, coming[3 * kStep].offset);
            disjoint_.prefetch_guessed(coming[2 * kStep].handle.segment, coming[2 * kStep].offset);
            disjoint_.prefetch_above_guessed(coming[kStep].handle.segment, coming[kStep].offset);
        }
    }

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

    [[nodiscard]] Uint128 intruder_key(Slot slot) const;
    [[nodiscard]] std::optional<GrantedBlock> lowest_intruder_in(const Extent& extent) const;
    [[gnu::noinline]] void check_among_intruders(std::size_t event, Slot slot);
    void report_out_of_bounds(std::size_t event, Slot slot);
    void report(Violation violation);

    const Trace& trace_;
    const Ledger& ledger_;
    /// The live blocks that overlapped none when they were granted: in a sound run, all of them.
    LiveRanges disjoint_;
    /// The others, by start and slot, weighted by their ends: an interval tree.
    SortedMap<Uint128, IntruderEnd> intruders_;
    /// By slot.
    std::vector<Standing> standings_;
    std::array<Slot, 4> prefetched_{};
    std::size_t prefetches_ = 0;
    Verdict verdict_;
};

} // namespace allocsim
