#include "traces/formats/kineto.hpp"

#include "traces/formats/devices.hpp"
#include "traces/formats/kineto_profile.hpp"
#include "traces/support/quantities.hpp"
#include "traces/trace_builder.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

using MemoryEvent = KinetoProfile::MemoryEvent;
using Kind = MemoryEvent::Kind;

/// What was live before the first event, from the counter that it carries.
Bytes baseline_before(const MemoryEvent& first) {
    if (!first.total_allocated) {
        return 0_B;
    }
    if (first.kind == Kind::Free) {
        return saturating_add(*first.total_allocated, first.size);
    }
    return saturating_sub(*first.total_allocated, first.kind == Kind::Alloc ? first.size : 0_B);
}

/// Pairs frees with their allocs: by address, or without one, with the newest live block of that size.
class EventPairer {
public:
    explicit EventPairer(TraceBuilder& builder) : builder_(builder), queue_(builder.queue(0)) {}

    void add(const MemoryEvent& event) {
        if (event.kind == Kind::Failure) {
            ++failures_;
            alloc(event);
        } else if (event.address) {
            add_by_address(event, raw(*event.address));
        } else {
            add_by_size(event);
        }
    }

    void append_warnings(std::vector<std::string>& warnings) const {
        if (has_guessed_) {
            warnings.emplace_back("the profile has no addresses, so each free is paired with the newest live block "
                                  "of its size: the peak is right, but lifetimes are guesses");
        }
        if (dropped_frees_ > 0 || implied_frees_ > 0) {
            warnings.push_back(fmt::format("dropped {} of blocks that the recording never allocated; {} at a live "
                                           "address freed the old block first",
                                           count_of(dropped_frees_, "free"), count_of(implied_frees_, "alloc")));
        }
        if (failures_ > 0) {
            warnings.push_back(fmt::format("{} failed in the recording, which does not show the capacity; give it "
                                           "with --capacity to see the failure",
                                           count_of(failures_, "request")));
        }
    }

private:
    Slot alloc(const MemoryEvent& event) {
        return builder_.alloc({.name = {.value = ++allocs_},
                               .size = event.size,
                               .queue = queue_,
                               .address = event.address,
                               .failed = event.kind == Kind::Failure});
    }

    void add_by_address(const MemoryEvent& event, std::uint64_t address) {
        const std::optional<Slot> live = by_address_.take(address);
        if (live) {
            builder_.free(*live, queue_);
        }
        if (event.kind == Kind::Alloc) {
            implied_frees_ += live ? 1U : 0U;
            by_address_[address] = alloc(event);
        } else {
            dropped_frees_ += live ? 0U : 1U;
        }
    }

    void add_by_size(const MemoryEvent& event) {
        has_guessed_ = true;
        std::vector<Slot>& live = by_size_[raw(event.size)];
        if (event.kind == Kind::Alloc) {
            live.push_back(alloc(event));
        } else if (live.empty()) {
            ++dropped_frees_;
        } else {
            builder_.free(live.back(), queue_);
            live.pop_back();
        }
    }

    TraceBuilder& builder_;
    QueueId queue_;
    IntMap<Slot> by_address_;
    IntMap<std::vector<Slot>> by_size_;
    std::uint64_t allocs_ = 0;
    std::uint64_t dropped_frees_ = 0;
    std::uint64_t implied_frees_ = 0;
    std::uint64_t failures_ = 0;
    bool has_guessed_ = false;
};

} // namespace

LoadedTrace read_kineto(Input& input, std::string_view device) {
    KinetoProfile profile = read_kineto_profile(input);
    if (profile.devices.empty()) {
        throw InputError("this profile has no [memory] events; record it with "
                         "torch.profiler.profile(profile_memory=True)");
    }
    LoadedTrace loaded{.trace = {}, .format = "kineto"};
    std::vector<RecordedDevice> devices;
    for (const auto& [name, events] : profile.devices) {
        devices.push_back({name, events.size(), std::ranges::count(events, Kind::Failure, &MemoryEvent::kind) > 0});
        loaded.devices.push_back(name);
    }
    const std::string& chosen = devices[choose_device(devices, device)].name;

    // Files list one thread after another. Ties keep their order, which is the thread's own.
    std::vector<MemoryEvent>& events = profile.devices[chosen];
    std::ranges::stable_sort(events, {}, &MemoryEvent::time);
    std::ranges::stable_sort(profile.steps, {}, &KinetoProfile::Step::time);
    const Nanos start = profile.steps.empty() ? events[0].time : std::min(events[0].time, profile.steps[0].time);

    TraceBuilder builder;
    builder.header().device = chosen;
    builder.header().baseline = baseline_before(events[0]);
    auto step = profile.steps.begin();
    const auto mark_until = [&](Nanos time) {
        for (; step != profile.steps.end() && step->time <= time; ++step) {
            builder.advance_to(step->time - start);
            builder.mark(step->name);
        }
    };
    EventPairer pairer(builder);
    for (const MemoryEvent& event : events) {
        mark_until(event.time);
        builder.advance_to(event.time - start);
        pairer.add(event);
    }
    mark_until(Nanos{kMaxUint64});

    pairer.append_warnings(loaded.warnings);
    if (profile.unreadable_steps > 0) {
        loaded.warnings.push_back("left out " + count_of(profile.unreadable_steps, "step mark") +
                                  " with malformed JSON");
    }
    loaded.trace = std::move(builder).finish();
    return loaded;
}

} // namespace allocsim
