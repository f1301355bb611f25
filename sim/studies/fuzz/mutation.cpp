#include "sim/studies/fuzz/mutation.hpp"

#include <bit>

namespace allocsim {
namespace {

std::vector<DraftEvent*> requests_in(Draft& draft) {
    std::vector<DraftEvent*> requests;
    for (DraftEvent& event : draft) {
        if (event.op == Op::Alloc) {
            requests.push_back(&event);
        }
    }
    return requests;
}

/// Arithmetic may wrap: any number is a valid size.
Bytes size_near(std::uint64_t size, std::uint64_t other, Random& random) {
    const std::uint64_t step = std::uint64_t{1}
                               << random.below(1 + static_cast<std::uint64_t>(std::bit_width(size / 2)));
    const std::array sizes{size + 1, size - 1,    size + step, size - step, size * 2, size / 2, std::bit_floor(size),
                           other,    size + other};
    return Bytes{sizes.at(random.below(sizes.size()))};
}

void mutate_event(Draft& draft, Random& random) {
    const auto event = draft.begin() + static_cast<std::ptrdiff_t>(random.below(draft.size()));
    const DraftEvent other = draft[random.below(draft.size())];
    const std::uint64_t choice = random.below(8);
    if (choice == 0 && draft.size() > 1) {
        draft.erase(event);
    } else if (choice == 1 && event->op == Op::Alloc) {
        DraftEvent twin = *event;
        twin.block = std::ranges::max(draft, {}, &DraftEvent::block).block + 1;
        draft.insert(event, std::move(twin));
    } else if (choice == 2 && event->op == Op::Alloc) {
        event->align = Bytes{std::uint64_t{1} << random.below(22)};
    } else if (choice == 3 && event->op != Op::Signal) {
        event->queue = other.queue;
    } else if (event->op == Op::Alloc) {
        event->size = size_near(raw(event->size), raw(other.size), random);
    } else {
        const auto delay =
            static_cast<std::ptrdiff_t>(random.log_uniform(1, static_cast<std::uint64_t>(draft.end() - event)));
        std::rotate(event, event + 1, event + delay);
    }
}

} // namespace

void mutate(Draft& draft, Random& random) {
    for (std::uint64_t count = random.log_uniform(1, 16); count > 0 && !draft.empty(); --count) {
        mutate_event(draft, random);
    }
    tidy(draft);
}

Bytes aim_at(const Discovery& comparison, Draft& draft, Random& random) {
    const std::vector<DraftEvent*> requests = requests_in(draft);
    if (requests.empty()) {
        return {};
    }
    // Of two variables, either may be the one that comes from the request.
    const auto [wanted, seen] = random.below(4) == 0 ? std::pair{comparison.seen, comparison.wanted}
                                                     : std::pair{comparison.wanted, comparison.seen};
    const std::uint64_t aim = wanted + std::array<std::uint64_t, 4>{0, 0, 1, kMaxUint64}.at(random.below(4));
    const std::uint64_t choice = random.below(8);
    DraftEvent* request = requests[random.below(requests.size())];
    if (choice == 0) {
        request->align = Bytes{std::max<std::uint64_t>(aim, 1)};
    } else if (choice < 4) {
        request->size = Bytes{aim};
    } else {
        // What was compared may be a size with a header added, or rounded.
        request = std::ranges::min(requests, {}, [near = seen](const DraftEvent* event) {
            return std::min(raw(event->size) - near, near - raw(event->size));
        });
        request->size = Bytes{raw(request->size) + (aim - seen)};
    }
    return request->size;
}

Draft excerpt(const Draft& draft, std::size_t length, Random& random) {
    length = std::min(length, draft.size());
    const auto first = draft.begin() + static_cast<std::ptrdiff_t>(random.between(0, draft.size() - length));
    Draft part(first, first + static_cast<std::ptrdiff_t>(length));

    const auto request = std::ranges::find(part, Op::Alloc, &DraftEvent::op);
    const std::uint32_t base = request != part.end() ? request->block : std::numeric_limits<std::uint32_t>::max();
    std::erase_if(part, [&](const DraftEvent& event) { return event.op == Op::Free && event.block < base; });
    for (DraftEvent& event : part) {
        event.block -= event.op == Op::Alloc || event.op == Op::Free ? base : 0;
    }
    return part;
}

Bytes peak_of(const Draft& draft) {
    std::vector<Bytes> sizes;
    Uint128 live = 0;
    Uint128 peak = 0;
    for (const DraftEvent& event : draft) {
        if (event.op == Op::Alloc) {
            live += raw(sizes.emplace_back(event.failed ? 0_B : event.size));
            peak = std::max(peak, live);
        } else if (event.op == Op::Free) {
            live -= raw(sizes[event.block]);
        }
    }
    return Bytes{saturate(peak)};
}

} // namespace allocsim
