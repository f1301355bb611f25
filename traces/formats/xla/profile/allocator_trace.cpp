#include "traces/formats/xla/profile/allocator_trace.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/xla/profile/logged_failure.hpp"
#include "traces/formats/xla/profile/program_tags.hpp"
#include "traces/model/trace_builder.hpp"

#include <fmt/format.h>

namespace allocsim::xla {
namespace {

struct PlacedFailure {
    const Dump* dump = nullptr;
    std::size_t events_before = 0;
    std::string tag{};
};

HeapStory work_out_heap(History& history, bool usually_grows) {
    const auto tell = [&] { return (history.is_whole ? follow_growth : guess_start)(history, usually_grows); };
    HeapStory upwards = tell();
    if (usually_grows || !history.fills_downwards) {
        return upwards;
    }
    mirror(history);
    HeapStory downwards = tell();
    mirror(history);
    if (downwards.settings.grows || (downwards.doubts > upwards.doubts && !upwards.settings.grows)) {
        return upwards;
    }
    downwards.settings.end = PoolEnd::Upper;
    std::ranges::transform(downwards.regions, downwards.regions.begin(), mirrored);
    std::ranges::reverse(downwards.regions);
    for (DriverEvent& event : downwards.calls) {
        event.call.range = mirrored(event.call.range);
    }
    return downwards;
}

class AllocatorTraceWriter {
public:
    AllocatorTraceWriter(const Profile& profile, const History& history)
        : profile_(profile), history_(history), step_(profile.steps.begin()),
          origin_(std::min(history.events[0].time, profile.steps.empty() ? Nanos{kMaxUint64} : step_->time)) {}

    Trace write(const HeapStory& story, const PlacedFailure& failure) && {
        add_start(story.regions);
        auto call = story.calls.begin();
        for (std::size_t index = 0; index < history_.events.size(); ++index) {
            const AllocatorEvent& event = history_.events[index];
            advance_to(event.time);
            for (; call != story.calls.end() && call->event == index; ++call) {
                builder_.driver_call(call->call.call, call->call.range.address, call->call.range.size, queue());
            }
            if (event.is_alloc) {
                add_block(event.block.address, event.requested, profile_.tags[event.tag]);
            } else if (const std::optional<Slot> slot = slots_.take(raw(event.block.address))) {
                builder_.free(*slot, queue());
            }
            if (failure.dump != nullptr && failure.events_before == index + 1) {
                add_block(std::nullopt, failure.dump->request.value_or(0_B), failure.tag);
            }
        }
        advance_to(Nanos{kMaxUint64});
        return std::move(builder_).finish();
    }

private:
    QueueId queue() { return builder_.queue(0); }

    void add_start(std::span<const AddressRange> regions) {
        std::vector<EarlierBlock> earlier = history_.earlier;
        std::ranges::sort(earlier, {}, [](const EarlierBlock& one) { return one.block.address; });
        StartState& start = builder_.header().start.emplace();
        auto next = earlier.begin();
        for (const AddressRange& region : regions) {
            start.segments.push_back({.range = region, .order = start.segments.size()});
            for (; next != earlier.end() && region.contains(next->block); ++next) {
                start.segments.back().blocks.push_back(next->block);
                add_block(next->block.address, next->requested, "");
            }
        }
        check_start_state(start);
    }

    /// One without an address failed.
    void add_block(std::optional<Address> address, Bytes size, const std::string& tag) {
        const Slot slot = builder_.alloc({.name = {.value = ++allocs_},
                                          .size = size,
                                          .queue = queue(),
                                          .detail = {.tag = tag.empty() ? TextId::None : builder_.text(tag)},
                                          .address = address,
                                          .failed = !address});
        if (address) {
            slots_[raw(*address)] = slot;
        }
    }

    void advance_to(Nanos time) {
        for (; step_ != profile_.steps.end() && step_->time <= time; ++step_) {
            builder_.advance_to(step_->time - origin_);
            builder_.mark(fmt::format("step {}", step_->number));
        }
        builder_.advance_to(time == Nanos{kMaxUint64} ? Nanos{} : time - origin_);
    }

    const Profile& profile_;
    const History& history_;
    std::vector<ProfiledStep>::const_iterator step_;
    Nanos origin_;
    TraceBuilder builder_;
    IntMap<Slot> slots_;
    std::uint64_t allocs_ = 0;
};

Framework framework_in(const Profile& profile) {
    const auto is_tensorflows = [](const auto& entry) { return framework_of(entry.first) == Framework::TensorFlow; };
    return profile.shows_tensorflow || std::ranges::any_of(profile.allocators, is_tensorflows) ? Framework::TensorFlow
                                                                                               : Framework::Jax;
}

std::vector<std::string> history_warnings(const History& history, const HeapStory& story, bool is_fitted) {
    std::vector<std::string> warnings;
    if (history.gaps > 0) {
        warnings.push_back(fmt::format("the profile has lost allocator events in {}, so the replay is approximate; "
                                       "profile a shorter time",
                                       count_of(history.gaps, "place")));
    } else if (history.is_whole && story.doubts > 0) {
        warnings.push_back(fmt::format("the profile does not record the allocator's regions, and {} contradict those "
                                       "that were worked out, so reserved and free bytes are approximate",
                                       count_of(story.doubts, "event")));
    }
    if (is_fitted) {
        warnings.push_back(fmt::format(
            "the profile starts mid-run, so the replay is approximate: the heap at its start was fitted to the "
            "addresses that follow, and {}; for an exact one, start the profiler before the first array is made",
            story.settings.grows ? "may have had other regions and holes" : "may have had other holes"));
    }
    return warnings;
}

} // namespace

LoadedTrace trace_of_allocator(Profile& profile, const std::string& allocator, std::span<const Dump> dumps) {
    History history = make_history(std::move(profile.allocators.at(allocator)));
    PlacedFailure failure;
    for (const Dump& dump : dumps) {
        const bool may_be_its = failure.dump == nullptr && (dump.allocator == allocator || dump.allocator.empty());
        if (const std::optional<std::size_t> position = may_be_its ? find_failure(history, dump) : std::nullopt) {
            failure = {&dump, *position, printable(dump.operation)};
        }
    }
    ProgramTagger tagger(profile);
    tagger.tag_all(history.events.values());
    if (const std::uint32_t tag =
            failure.dump != nullptr ? tagger.tag_for_failure(failure.dump->request.value_or(0_B)) : 0) {
        failure.tag = profile.tags[tag];
    }
    const std::optional<HeapStory> dumped = failure.dump != nullptr && !history.is_whole
                                                ? start_from_dump(history, *failure.dump, failure.events_before)
                                                : std::nullopt;
    HeapStory story = dumped ? *dumped : work_out_heap(history, !gpu_number(allocator));
    if (failure.dump != nullptr && failure.dump->end != PoolEnd::None) {
        story.settings.end = failure.dump->end;
    }

    // With all its free bytes in one chunk of its one region, a heap has nothing else to hide.
    const bool is_plain = !story.settings.grows && history.events[0].is_alloc && history.events[0].fragmentation == 0;
    const bool is_fitted = !history.is_whole && !dumped && !is_plain;
    LoadedTrace loaded{.trace = AllocatorTraceWriter(profile, history).write(story, failure),
                       .warnings = history_warnings(history, story, is_fitted)};
    TraceHeader& header = loaded.trace.header;
    header.allocator = strategy_spec(allocator, framework_in(profile), story.settings);
    header.baseline = history.unseen;
    header.capacity = history.limit - history.unseen;
    header.facts.is_start_fitted = is_fitted;
    header.facts.contents = std::move(tagger).contents();
    loaded.failure_log = failure.dump != nullptr ? failure.dump->path : "";
    const Bytes peak = std::ranges::max(history.events, {}, [](const AllocatorEvent& event) {
                           return event.is_alloc ? event.live_after : 0_B;
                       }).live_after;
    header.facts.earlier_peak = history.earlier_peak > peak ? std::optional{history.earlier_peak} : std::nullopt;
    return loaded;
}

} // namespace allocsim::xla
