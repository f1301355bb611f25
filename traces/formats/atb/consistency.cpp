#include "traces/formats/atb/consistency.hpp"

#include "traces/base/containers/branchless.hpp"
#include "traces/formats/shared/live_ids.hpp"
#include "traces/io/json/json_document.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

[[noreturn, gnu::noinline]] void refuse(const char* problem) { throw InputError(problem); }

inline void require(bool holds, const char* problem) {
    if (!holds) [[unlikely]] {
        refuse(problem);
    }
}

template <class Item, class Items>
bool are_distinct(const Items& items) {
    // GCC 15 warns falsely of the constructor that takes a range.
    std::vector<Item> sorted(items.size());
    std::ranges::copy(items, sorted.begin());
    std::ranges::sort(sorted);
    return std::ranges::adjacent_find(sorted) == sorted.end();
}

bool is_valid_name(BlockName name, const Trace& trace) {
    if (name.kind == BlockName::Kind::Text) {
        return name.value != raw(TextId::None) && name.value < trace.texts.size();
    }
    return name.kind == BlockName::Kind::Unsigned || (name.kind == BlockName::Kind::Negative && name.value != 0);
}

/// Checks that texts are JSON values, each once.
class JsonTexts {
public:
    explicit JsonTexts(const Trace& trace) : trace_(trace), is_checked_(trace.texts.size()) {}

    void check(TextId id) {
        require(raw(id) < trace_.texts.size(), "a text is missing");
        if (id != TextId::None && !is_checked_[raw(id)]) {
            const JsonValue& wrapper = document_.parse(fmt::format(R"({{"":{}}})", trace_.text(id)));
            require(minified(wrapper.at("")) == trace_.text(id), "a pool or stack is not one JSON value");
            is_checked_[raw(id)] = true;
        }
    }

private:
    const Trace& trace_;
    JsonDocument document_;
    std::vector<bool> is_checked_;
};

void check_details(const Trace& trace) {
    JsonTexts texts(trace);
    for (const AllocDetail& detail : trace.details) {
        require(detail.align > 0_B, "an alignment is 0");
        require(detail.category <= Category::Other, "a category is unknown");
        require(raw(detail.tag) < trace.texts.size(), "a text is missing");
        texts.check(detail.pool);
        texts.check(detail.stack);
    }
}

void check_tables(const Trace& trace) {
    require(std::max({trace.events.size(), trace.queue_labels.size(), trace.texts.size()}) <= kMaxEvents,
            "a section is too long");
    require(trace.times.empty() || trace.times.size() == trace.events.size(), "times and events differ in number");
    require(std::ranges::is_sorted(trace.times), "time falls");
    require(trace.times.empty() || trace.duration() > Nanos{}, "times are stored though all are 0");
    require(are_distinct<std::uint64_t>(trace.queue_labels), "a queue is listed twice");
    // The first text stands for none, so an empty one may follow it.
    require(!trace.texts.empty() && trace.texts[0].empty(), "the first text is not the empty one");
    require(are_distinct<std::string_view>(std::span(trace.texts).subspan(1)), "a text is listed twice");
    require(std::ranges::all_of(trace.texts, is_valid_utf8), "a text is not UTF-8");
    require(trace.name_kinds.size() == trace.name_values.size(), "ids and their kinds differ in number");
    for (std::size_t block = 0; block < trace.name_kinds.size(); ++block) {
        require(is_valid_name({trace.name_kinds[block], trace.name_values[block]}, trace), "an id is invalid");
    }
    for (const FrontierEntry entry : trace.frontiers) {
        require(raw(entry.queue) < trace.queue_labels.size(), "a frontier names an unknown queue");
    }
    check_details(trace);
}

/// The first events must be the allocs of the start state's blocks.
void check_start_events(const Trace& trace, const StartState& start) {
    const std::set<std::uint64_t> queues(trace.queue_labels.begin(), trace.queue_labels.end());
    const std::set<std::string_view> texts(trace.texts.begin(), trace.texts.end());
    require(trace.start_blocks <= std::min(trace.events.size(), trace.addresses.size()), "a start block has no alloc");
    std::size_t index = 0;
    for (const StartSegment& segment : start.segments) {
        require(queues.contains(segment.queue) && (segment.pool.empty() || texts.contains(segment.pool)),
                "a start segment's queue or pool is unknown");
        for (const AddressRange& block : segment.blocks) {
            const Event& event = trace.events[index];
            require(event.op == Op::Alloc && event.flags == Event::kHasAddress && event.size() <= block.size &&
                        trace.addresses[index] == block.address,
                    "a start block and its alloc differ");
            require(trace.time(index) == Nanos{}, "a start block has a time");
            ++index;
        }
    }
}

/// Most traces count their ids up, which shows at a glance that none repeats.
bool ids_rise(const Trace& trace) {
    for (std::size_t block = 1; block < trace.name_values.size(); ++block) {
        if (std::pair{trace.name_kinds[block], trace.name_values[block]} <=
            std::pair{trace.name_kinds[block - 1], trace.name_values[block - 1]}) {
            return false;
        }
    }
    return true;
}

/// A free in JSON Lines names its block by the id alone. The events must be known to be sound.
void check_live_ids(const Trace& trace, std::size_t slot_count) {
    std::array<LiveIds, 3> live;
    std::vector<BlockName> names(slot_count);
    std::uint32_t allocs = 0;
    for (const Event& event : trace.events) {
        if (event.op == Op::Alloc) {
            const BlockName name = trace.name(BlockId{allocs++});
            if (!event.failed()) {
                Slot* slot = live[raw(name.kind)].add(name.value);
                require(slot != nullptr, "two live blocks have the same id");
                *slot = event.slot();
                names[raw(event.slot())] = name;
            }
        } else if (event.op == Op::Free) {
            const BlockName name = names[raw(event.slot())];
            live[raw(name.kind)].take(name.value);
        }
    }
}

class EventChecker {
public:
    explicit EventChecker(const Trace& trace)
        : trace_(trace), table_ends_{trace.details.size(), trace.frontiers.size() + 1} {}

    /// Returns the number of slots.
    std::size_t check_all() {
        std::size_t index = 0;
        std::size_t allocs = 0;
        try {
            for (; index < trace_.events.size(); ++index) {
                const Event& event = trace_.events[index];
                trace_.events.prefetch_after(index);
                if (event.op <= Op::Free) [[likely]] {
                    check_alloc_or_free(event, allocs);
                    allocs += static_cast<std::size_t>(event.op == Op::Alloc);
                } else {
                    check_other(event);
                }
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("event {}", index), error);
        }
        require(allocs == trace_.name_values.size(), "allocs and ids differ in number");
        return states_.size();
    }

private:
    // Allocs and frees come in no order that a processor could predict, so tables by op stand in for branches.
    static_assert(raw(Op::Alloc) == 0 && raw(Op::Free) == 1);
    static constexpr std::array kSlotProblems{"its slot is taken or skips a number",
                                              "it frees a block that is not live"};

    [[nodiscard]] bool is_queue(QueueId queue) const { return raw(queue) < trace_.queue_labels.size(); }

    void check_alloc_or_free(const Event& event, std::size_t earlier_allocs) {
        require(is_queue(event.queue), "its queue is unknown");
        const bool is_free = event.op == Op::Free;
        const std::size_t slot = raw(event.slot());
        if (slot >= states_.size()) [[unlikely]] {
            require(slot == states_.size(), kSlotProblems[raw(event.op)]);
            states_.push_back(Op::Alloc);
        }
        if (states_[slot] != event.op) [[unlikely]] {
            refuse(kSlotProblems[raw(event.op)]);
        }
        states_[slot] = static_cast<Op>(raw(event.op) ^ 1U);
        if (event.failed() && !is_free) [[unlikely]] {
            states_[slot] = Op::Alloc;
        }
        // An alloc's `detail` is a position. A free's is the length of its frontier, which starts at `amount`.
        const std::uint64_t start = only_if(is_free, event.amount);
        if (std::max(start, start + event.detail) >= table_ends_[raw(event.op)]) [[unlikely]] {
            refuse(is_free ? "its frontier is missing" : "its details are missing");
        }
        if (earlier_allocs >= trace_.addresses.size() && event.has_address()) [[unlikely]] {
            require(is_free, "its address is missing");
        }
    }

    void check_other(const Event& event) {
        require(event.op <= Op::Disown, "its op is unknown");
        const bool has_pool = event.op == Op::Trim || event.op == Op::Disown;
        require(has_pool || event.op == Op::Mark || is_queue(event.queue), "its queue is unknown");
        if (has_pool) {
            require(event.op == Op::Trim || event.pool() != TextId::None, "its pool is missing");
            pools_.check(event.pool());
        } else if (event.op == Op::Wait) {
            require(is_queue(event.awaited().queue), "it waits on an unknown queue");
        } else if (event.op == Op::Mark) {
            require(event.name() != TextId::None && raw(event.name()) < trace_.texts.size(), "its name is missing");
        } else if (event.op == Op::Driver) {
            require(event.subject < kDriverCallNames.size() && event.detail < trace_.driver_addresses.size(),
                    "its driver call is invalid");
        }
    }

    const Trace& trace_;
    std::array<std::size_t, 2> table_ends_;
    JsonTexts pools_{trace_};
    /// By slot: the op that may come next.
    std::vector<Op> states_;
};

} // namespace

std::size_t check_consistency(const Trace& trace) {
    check_tables(trace);
    if (trace.header.start) {
        check_start_events(trace, *trace.header.start);
    }
    const std::size_t slot_count = EventChecker(trace).check_all();
    if (!ids_rise(trace)) {
        check_live_ids(trace, slot_count);
    }
    return slot_count;
}

} // namespace allocsim
