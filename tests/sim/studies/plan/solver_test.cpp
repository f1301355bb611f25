#include "sim/studies/plan/solver/orders.hpp"
#include "sim/studies/plan/solver/search.hpp"
#include "sim/studies/plan/solver/stacking.hpp"
#include "sim/studies/plan/solver/time_order.hpp"
#include "tests/sim/studies/plan/problems.hpp"
#include "tests/support/property.hpp"

namespace allocsim::test {
namespace {

using planning::Answer;
using planning::Buffer;
using planning::Solution;
using planning::SolverOptions;

constexpr std::uint64_t kAmpleEffort = 1'000'000'000;

Solution lowest_of(const Buffers& buffers) { return planning::solve(buffers, {.effort = kAmpleEffort}); }

Buffers any_buffers(Choices& choices) {
    const bool has_alignments = choices.one_in(2);
    const bool has_fixed = choices.one_in(3);
    const bool has_gaps = choices.one_in(4);
    Buffers buffers;
    while (choices.has_more() && buffers.size() < (has_gaps ? 6U : 7U)) {
        const auto first = static_cast<std::uint32_t>(choices.below(7));
        const auto end = static_cast<std::uint32_t>(first + 1 + choices.below(3));
        Buffer buffer = live(first, end, choices.among<std::uint64_t>({1, 2, 3, 1, 2, 4, 0}));
        if (has_alignments) {
            buffer.align = Bytes{choices.among<std::uint64_t>({1, 2, 1, 3, 4})};
        }
        if (has_fixed && choices.one_in(3)) {
            buffer.fixed = Offset{choices.below(7)};
        }
        if (has_gaps && choices.one_in(3)) {
            buffer.stays.push_back({end + 2, end + 3});
        }
        buffers.push_back(buffer);
    }
    return buffers;
}

/// Every instant is full, which is where layouts fail to reach the max load.
Buffers any_full_buffers(Choices& choices) {
    const std::uint64_t load = 4 + choices.below(3);
    Buffers buffers;
    for (std::uint32_t instant = 0; instant < 8 && buffers.size() < 11; ++instant) {
        std::uint64_t room = load;
        for (Buffer& buffer : buffers) {
            if (buffer.stays.front().end == instant && choices.one_in(2)) {
                ++buffer.stays.front().end;
                room -= raw(buffer.size);
            }
        }
        for (; room > 0; room -= raw(buffers.back().size)) {
            buffers.push_back(live(instant, instant + 1, room - choices.below(room)));
        }
    }
    return buffers;
}

/// The search must then be right by itself, with any of its aids.
SolverOptions any_options(Choices& choices) {
    SolverOptions options{.effort = kAmpleEffort};
    const std::uint64_t word = choices.word();
    for (std::size_t bit = 0; bit < planning::kTechniqueSwitches.size(); ++bit) {
        options.techniques.*planning::kTechniqueSwitches.at(bit).is_on = (word >> (2 * bit)) % 4 != 3;
    }
    options.techniques.search = true;
    return options;
}

/// Greedy orders solve most small problems before the search is asked, so it is asked here, at every capacity.
void hold_search_against(Bytes least, const Buffers& buffers, const planning::Techniques& techniques) {
    const planning::Partition whole = planning::partition(buffers, false);
    if (whole.parts.empty() || whole.parts.front().has_gaps) {
        return;
    }
    const planning::Part& part = whole.parts.front();
    const planning::SectionIndex index(part);
    const planning::Grains needed = raw(least) / raw(whole.grain);
    planning::Weights weights(part.sections());
    for (planning::Grains capacity = part.bound; capacity <= needed + 1; ++capacity) {
        for (std::uint64_t seed = 0; seed < 4; ++seed) {
            const planning::SearchResult result =
                planning::search(part, index, {.capacity = capacity, .seed = seed, .most_work = kAmpleEffort},
                                 techniques, weights, [] { return false; });
            RC_ASSERT(result.is_exhausted == (capacity < needed));
            RC_ASSERT(result.is_exhausted || (result.layout && part.height_of(*result.layout) <= capacity));
        }
    }
}

void hold_quick_layouts(const Buffers& buffers) {
    const planning::Partition whole = planning::partition(buffers, false);
    for (const planning::Part& part : whole.parts) {
        const planning::Order order = planning::greedy_order(part, planning::kLongestFirst);
        for (const auto& made : {planning::fit_in_time_order(part), planning::stack_up(part, order, {}).layout}) {
            const planning::Layout layout = made.value_or(planning::Layout{});
            RC_ASSERT(layout.size() == part.items.size());
            Solution solution{.height = Bytes{part.height_of(layout) * raw(whole.grain)}};
            for (const Buffer& buffer : buffers) {
                solution.offsets.push_back(buffer.fixed.value_or(Offset{}));
            }
            for (std::size_t item = 0; item < layout.size(); ++item) {
                solution.offsets[part.items[item].buffer] = Offset{layout[item] * raw(whole.grain)};
            }
            RC_ASSERT(fault_of(buffers, solution).empty());
        }
    }
}

void hold_against_brute_force(const Buffers& buffers, SolverOptions options) {
    const std::optional<Bytes> least = brute_force_height(buffers);
    const Solution lowest = planning::solve(buffers, options);
    RC_ASSERT(lowest.height == least);
    if (!least) {
        RC_ASSERT(lowest.answer == Answer::CannotFit && lowest.clash.has_value());
        return;
    }
    RC_ASSERT(fault_of(buffers, lowest).empty());
    RC_ASSERT(lowest.is_optimal());
    hold_search_against(*least, buffers, options.techniques);

    options.capacity = least;
    const Solution tight = planning::solve(buffers, options);
    RC_ASSERT(tight.answer == Answer::Fits && tight.height == least && fault_of(buffers, tight).empty());
    if (*least > 0_B) {
        options.capacity = *least - 1_B;
        RC_ASSERT(planning::solve(buffers, options).answer == Answer::CannotFit);
    }
}

} // namespace

TEST_CASE("the planner agrees with brute force under alignments, fixed offsets and gaps") {
    check_property(80, [](Choices& choices) {
        const SolverOptions options = any_options(choices);
        hold_against_brute_force(any_buffers(choices), options);
    });
}

TEST_CASE("the planner agrees with brute force where every instant is full") {
    check_property(120, [](Choices& choices) {
        const SolverOptions options = any_options(choices);
        hold_against_brute_force(any_full_buffers(choices), options);
    });
}

TEST_CASE("the planner agrees with brute force around an awkward core") {
    check_property(40, [](Choices& choices) {
        const SolverOptions options = any_options(choices);
        Buffers buffers = awkward_problem();
        for (std::size_t added = 0; added < 3 && choices.one_in(2); ++added) {
            const auto first = static_cast<std::uint32_t>(choices.below(6));
            buffers.push_back(live(first, first + 1 + static_cast<std::uint32_t>(choices.below(5)), 1));
        }
        if (choices.one_in(2)) {
            buffers[choices.below(buffers.size())].size += 1_B;
        }
        hold_against_brute_force(buffers, options);
    });
}

TEST_CASE("the planner's quick layouts are valid under alignments, fixed offsets and gaps") {
    check_property(100, [](Choices& choices) {
        Buffers buffers;
        for (std::uint32_t start = 0; start < 20 && choices.has_more(); ++start) {
            for (Buffer buffer : any_buffers(choices)) {
                for (planning::Span& stay : buffer.stays) {
                    stay = {stay.first + start, stay.end + start};
                }
                buffers.push_back(buffer);
                if (planning::find_clash(buffers)) {
                    buffers.pop_back();
                }
            }
        }
        hold_quick_layouts(buffers);
    });
}

TEST_CASE("the planner proves that the max load can be out of reach") {
    const Buffers buffers = awkward_problem();
    REQUIRE(brute_force_height(buffers) == 5_B);
    const Solution solution = lowest_of(buffers);
    CHECK(solution.max_load == 4_B);
    CHECK(solution.height == 5_B);
    CHECK(solution.is_optimal());

    const Solution unproved = planning::solve(buffers, {.effort = 100'000, .techniques = {.search = false}});
    CHECK(unproved.bound == 4_B);
    CHECK_FALSE(unproved.is_optimal());
}

TEST_CASE("the planner puts jigsaws together, where greedy orders fail") {
    int greedy_failures = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        CAPTURE(seed);
        const Buffers buffers = jigsaw(seed, 1000, 24);
        const SolverOptions greedy{.effort = kAmpleEffort, .techniques = {.reordering = false, .search = false}};
        greedy_failures += planning::solve(buffers, greedy).height > 1000_B ? 1 : 0;
        const Solution solution = planning::solve(buffers, {.capacity = 1000_B, .effort = kAmpleEffort});
        CHECK(solution.answer == Answer::Fits);
        CHECK(fault_of(buffers, solution).empty());
    }
    CHECK(greedy_failures > 15);
}

TEST_CASE("a plan does not depend on the number of threads") {
    Buffers buffers = jigsaw(1, 1000, 100);
    for (std::uint64_t seed = 2; seed < 6; ++seed) {
        const Buffers layer = jigsaw(seed, 1000, 100);
        buffers.insert(buffers.end(), layer.begin(), layer.end());
    }
    const Solution alone = planning::solve(buffers, {.effort = 20'000'000});
    const Solution together = planning::solve(buffers, {.effort = 20'000'000, .jobs = 5});
    CHECK(alone.effort_spent > 5'000'000);
    CHECK(fault_of(buffers, alone).empty());
    CHECK(together.offsets == alone.offsets);
    CHECK(together.effort_spent == alone.effort_spent);
}

TEST_CASE("the planner keeps within 64 bits") {
    constexpr std::uint64_t kHalf = std::uint64_t{1} << 63U;
    const Buffers brim{live(0, 2, kHalf), live(1, 3, kHalf - 1), live(2, 4, 3)};
    CHECK(lowest_of(brim).height == Bytes{kMaxUint64});
    CHECK(fault_of(brim, lowest_of(brim)).empty());
    CHECK(lowest_of({live(0, 2, kHalf), live(1, 3, kHalf)}).answer == Answer::CannotFit);

    Buffers aligned(3, {{{0, 1}}, 1_B, Bytes{kHalf}});
    CHECK(lowest_of(aligned).answer == Answer::CannotFit);
    aligned.pop_back();
    CHECK(lowest_of(aligned).height == Bytes{kHalf + 1});
    CHECK(lowest_of(aligned).is_optimal());

    Buffers awkward = awkward_problem();
    for (Buffer& buffer : awkward) {
        buffer.size = Bytes{raw(buffer.size) * (kMaxUint64 / 4)};
    }
    CHECK(lowest_of(awkward).answer == Answer::CannotFit);
}

} // namespace allocsim::test
