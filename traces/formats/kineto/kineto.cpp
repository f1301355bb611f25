#include "traces/formats/kineto/kineto.hpp"

#include "traces/base/quantities.hpp"
#include "traces/formats/kineto/kineto_profile.hpp"
#include "traces/formats/shared/block_pairer.hpp"
#include "traces/model/devices.hpp"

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

void pair_event(BlockPairer& pairer, const MemoryEvent& event) {
    const RecordedBlock block{.size = event.size, .address = event.address};
    if (event.kind == Kind::Alloc) {
        pairer.alloc(block);
    } else if (event.kind == Kind::Free) {
        pairer.free(block);
    } else {
        pairer.fail(block);
    }
}

bool lacks_address(const MemoryEvent& event) { return event.kind != Kind::Failure && !event.address; }

} // namespace

LoadedTrace read_kineto(Input& input, std::string_view device) {
    KinetoProfile profile = read_kineto_profile(input);
    if (profile.devices.empty()) {
        throw InputError(
            "this is a profile that was recorded without memory events: it has no [memory] entry; record it with "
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
    BlockPairer pairer(builder);
    for (const MemoryEvent& event : events) {
        mark_until(event.time);
        builder.advance_to(event.time - start);
        pair_event(pairer, event);
    }
    mark_until(Nanos{kMaxUint64});

    if (std::ranges::any_of(events, lacks_address)) {
        loaded.warnings.emplace_back("the profile has no addresses, so each free is paired with the newest live block "
                                     "of its size: the peak is right, but lifetimes are guesses");
    }
    pairer.append_warnings(loaded.warnings);
    if (profile.unreadable_steps > 0) {
        loaded.warnings.push_back("left out " + count_of(profile.unreadable_steps, "step mark") +
                                  " with malformed JSON");
    }
    loaded.trace = std::move(builder).finish();
    return loaded;
}

} // namespace allocsim
