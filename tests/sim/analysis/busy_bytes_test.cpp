#include "sim/analysis/busy_bytes.hpp"
#include "tests/support/property.hpp"

#include <deque>

namespace allocsim::test {

TEST_CASE("each busy byte ends once, when its latest free is complete or it is cleared") {
    check_property(400, [](Choices& choices) {
        constexpr std::uint64_t kBytes = 24;
        Timelines timelines(2);
        // The labels are positions in `frees`, from 1. A cell holds that of its byte, or 0 if it is idle.
        BusyBytes<std::size_t> busy(timelines);
        std::deque<FrontierEntry> frees;
        std::vector<std::size_t> cells(kBytes);
        const auto bytes_of = [&](const Extent& extent) {
            return std::span(cells).subspan(raw(extent.range.start), raw(extent.range.length()));
        };
        const auto end_piece = [&](const Extent& piece, std::size_t label) {
            for (std::size_t& cell : bytes_of(piece)) {
                RC_ASSERT(std::exchange(cell, 0) == label);
            }
        };
        for (std::uint64_t step = 0; choices.has_more(); ++step) {
            const FrontierEntry entry{QueueId{static_cast<std::uint32_t>(choices.below(2))},
                                      QueueValue{step / 8 + choices.below(4)}};
            const std::uint64_t start = choices.below(kBytes);
            const Extent extent{SegmentId{}, Range::at(Offset{start}, Bytes{1 + choices.below(kBytes - start)})};
            if (choices.one_in(6)) {
                timelines.signal(entry.queue, entry.value);
                busy.advance(entry.queue, end_piece);
            } else {
                busy.clear(extent, end_piece);
                RC_ASSERT(std::ranges::max(bytes_of(extent)) == 0U);
                frees.push_back(entry);
                if (busy.add(extent, {&frees.back(), 1}, frees.size())) {
                    std::ranges::fill(bytes_of(extent), frees.size());
                }
            }
            std::vector<std::size_t> listed(kBytes);
            busy.visit_all([&](const Extent& piece, std::size_t label) {
                RC_ASSERT_FALSE(timelines.is_signalled(frees.at(label - 1)));
                std::fill_n(&listed.at(raw(piece.range.start)), raw(piece.range.length()), label);
            });
            RC_ASSERT(listed == cells);
        }
    });
}

} // namespace allocsim::test
