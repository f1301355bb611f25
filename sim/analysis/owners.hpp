#pragma once

#include "sim/analysis/breakdown.hpp"
#include "sim/engine/run.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// The part of a heap that one queue and pool alone may use.
struct OwnerShare {
    /// Empty for a strategy whose memory has no owners.
    std::optional<Owner> owner;
    Breakdown held;
    /// About what a flush would give back.
    Bytes flushable{};

    [[nodiscard]] Bytes free() const { return held.stranded + held.idle; }
};

/// By falling free bytes, and then by the names that the trace gives their owners.
void sort_by_free(std::vector<OwnerShare>& shares, const Trace& trace);

/// Who may use each segment.
class SegmentOwners {
public:
    void note(const Segment& segment, Owner owner);

    /// `page` is the unit in which mapped memory is given back.
    [[nodiscard]] std::vector<OwnerShare> share_out(const HeapPicture& picture, Bytes page) const;

private:
    struct Owned {
        Owner owner;
        bool is_mappable = false;
    };

    [[nodiscard]] Owned of(SegmentId segment) const {
        return raw(segment) < segments_.size() ? segments_[raw(segment)] : Owned{};
    }

    std::vector<Owned> segments_;
};

} // namespace allocsim
