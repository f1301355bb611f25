#include "sim/analysis/explain/savings.hpp"

#include "traces/model/fatal_failure.hpp"

#include <algorithm>

namespace allocsim {
namespace {

/// The highest of the totals since any earlier one.
class RecentHighs {
public:
    [[nodiscard]] std::size_t count() const { return count_; }

    void add(Uint128 total) {
        while (!highs_.empty() && highs_.back().total <= total) {
            highs_.pop_back();
        }
        highs_.push_back({total, count_++});
    }

    /// 0 if none has been added since there were so many.
    [[nodiscard]] Uint128 since(std::size_t count) const {
        return count < count_ ? std::ranges::lower_bound(highs_, count, {}, &High::turn)->total : 0;
    }

private:
    struct High {
        Uint128 total;
        std::size_t turn;
    };

    /// Falling.
    std::vector<High> highs_;
    std::size_t count_ = 0;
};

/// Between two events of its own, a group holds the same bytes, so the rest peaks when the total does.
struct GroupCourse {
    Uint128 live = 0;
    Uint128 peak_without = 0;
    std::size_t unchanged_since = 0;

    void settle(const RecentHighs& highs) {
        const Uint128 high = highs.since(std::exchange(unchanged_since, highs.count()));
        peak_without = std::max(peak_without, high - std::min(high, live));
    }
};

} // namespace

std::vector<Bytes> find_savings(const Trace& trace, const Grouping& groups, std::size_t group_count) {
    std::vector<GroupCourse> courses(group_count);
    std::vector<std::pair<std::uint32_t, Bytes>> in_slot(trace.slot_count);
    SurvivedFailures survived(trace);
    RecentHighs highs;
    Uint128 total = 0;
    const auto release = [&](std::pair<std::uint32_t, Bytes> block) {
        courses[block.first].settle(highs);
        courses[block.first].live -= raw(block.second);
        total -= raw(block.second);
    };
    std::size_t id = 0;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Free) {
            release(in_slot[raw(event.slot())]);
        } else if (event.op == Op::Alloc) {
            const std::uint32_t group = groups[id++];
            if (survived.contains(index)) {
                continue;
            }
            courses[group].settle(highs);
            courses[group].live += raw(event.size());
            highs.add(total += raw(event.size()));
            in_slot[raw(event.slot())] = {group, event.size()};
            if (event.failed()) {
                release({group, event.size()});
            }
        }
    }
    std::vector<Bytes> savings;
    savings.reserve(group_count);
    for (GroupCourse& course : courses) {
        course.settle(highs);
        savings.emplace_back(saturate(highs.since(0)) - saturate(course.peak_without));
    }
    return savings;
}

std::vector<LiveBlock> blocks_at_peak(const Trace& trace, Bytes peak) {
    std::vector<std::optional<LiveBlock>> in_slot(trace.slot_count);
    SurvivedFailures survived(trace);
    Uint128 total = 0;
    std::uint32_t allocs = 0;
    for (std::size_t index = 0; index < trace.events.size() && total < raw(peak); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Free) {
            total -=
                raw(trace.events[std::exchange(in_slot[raw(event.slot())], std::nullopt).value_or(LiveBlock{}).alloc]
                        .size());
        } else if (event.op == Op::Alloc) {
            const BlockId id{allocs++};
            if (!event.failed() || (!survived.contains(index) && total + raw(event.size()) >= raw(peak))) {
                in_slot[raw(event.slot())] = {id, index};
                total += raw(event.size());
            }
        }
    }
    std::vector<LiveBlock> live;
    for (const std::optional<LiveBlock>& block : in_slot) {
        if (block) {
            live.push_back(*block);
        }
    }
    std::ranges::sort(live, {}, &LiveBlock::id);
    return live;
}

} // namespace allocsim
