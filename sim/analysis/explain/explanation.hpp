#pragma once

#include "sim/analysis/owners.hpp"
#include "traces/model/category.hpp"

#include <map>
#include <string>

namespace allocsim {

// Who holds the memory, in the program's own terms. Events are numbered as in the file.

/// Where a block was allocated.
struct Origin {
    /// The tag and the user's own frame; without either, the phase of the program.
    std::string site;
    /// What tells one site's blocks apart: the library's frame or the operation, else the size. May be empty.
    std::string via;

    auto operator<=>(const Origin&) const = default;
};

struct Share {
    std::string name;
    /// As requested.
    Bytes bytes;
    std::uint64_t blocks = 0;
    Bytes largest_block;

    void add(const Share& other) {
        bytes = saturating_add(bytes, other.bytes);
        blocks += other.blocks;
        largest_block = std::max(largest_block, other.largest_block);
    }
    void add(Bytes block) { add(Share{{}, block, 1, block}); }
};

/// The blocks of a site that have the same callers.
struct CallerShare {
    /// The site's own frame, and then its callers.
    std::vector<std::string> stack;
    Bytes bytes;
    std::uint64_t blocks = 0;
};

struct SiteShare {
    Share whole;
    /// The largest few, by `Origin::via`.
    std::vector<Share> parts;
    /// How far the most that the trace requests at once would fall without it.
    Bytes saves{};
    /// The largest few of `caller_count`.
    std::vector<CallerShare> callers{};
    std::size_t caller_count = 0;
};

/// The blocks of one origin that keep free memory stranded.
struct Pin {
    Origin origin;
    Bytes pinned;
    Bytes size;
    std::uint64_t blocks = 0;
    /// The one that pins most. It has no `allocated_at` if it is of the start state.
    BlockId worst{};
    std::optional<std::size_t> allocated_at;
    std::optional<std::size_t> freed_at;
};

struct HeapExplanation {
    /// The largest few of `site_count`.
    std::vector<SiteShare> sites;
    std::size_t site_count = 0;
    std::vector<Pin> pins;
    /// By falling free bytes.
    std::vector<OwnerShare> owners{};
    /// Empty if the trace shows none.
    std::optional<CategoryBytes> categories{};
};

/// The heap just after an event that the user asked about.
struct ExplainedMoment {
    std::size_t event = 0;
    /// Its name, if the event is a mark.
    std::string mark;
    Breakdown breakdown;
    HeapExplanation heap;
};

struct ExplainedOom {
    Origin request;
    HeapExplanation heap;
};

struct Explanation {
    HeapExplanation peak;
    /// Whose request made the peak, if one did.
    std::optional<Owner> peak_maker;
    /// For the failures that the metrics describe, by their requests.
    std::map<BlockId, ExplainedOom> ooms;
    std::vector<ExplainedMoment> moments;
    /// Of the requests in `RecordedMemory::first_retries`.
    std::vector<Origin> retries;
};

struct GrowingSite {
    std::string site;
    /// The `Origin::via` that grows most.
    std::string via;
    /// From the start of the first step to the start of the last.
    Bytes total;
    /// The median of its rises.
    Bytes per_step;
    std::size_t rises = 0;
    /// Its blocks are results of a forward pass.
    bool is_of_forward = false;
};

enum class LeakTrend : std::uint8_t { Unknown, Steady, Growing };
inline constexpr std::array<std::string_view, 3> kTrendNames{"unknown", "steady", "growing"};

/// Requested memory that grows from step to step. It is the trace's, and no strategy changes it.
struct Growth {
    /// The marks that begin the steps, or the site that recurs in each.
    std::string steps_by;
    bool is_by_marks = true;
    /// 0 if the trace shows too few.
    std::size_t steps = 0;
    std::vector<GrowingSite> sites;

    [[nodiscard]] Bytes total() const {
        Bytes sum;
        for (const GrowingSite& site : sites) {
            sum = saturating_add(sum, site.total);
        }
        return sum;
    }
    /// Whether at this rate a thousand steps would add a twentieth of that peak. A list of losses does not.
    [[nodiscard]] bool threatens(Bytes peak) const {
        return Uint128{raw(total())} * 1000 * 20 > Uint128{raw(peak)} * steps;
    }

    [[nodiscard]] LeakTrend trend() const {
        if (steps == 0) {
            return LeakTrend::Unknown;
        }
        return sites.empty() ? LeakTrend::Steady : LeakTrend::Growing;
    }
};

} // namespace allocsim
