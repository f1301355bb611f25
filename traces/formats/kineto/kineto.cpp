#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/kineto/kineto_profile.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/io/json/json_scanner.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/model/devices.hpp"

namespace allocsim {
namespace {

using MemoryEvent = KinetoProfile::MemoryEvent;

/// What was live before the first event, from the counter that it carries.
Bytes baseline_before(const MemoryEvent& first) {
    if (!first.total_allocated) {
        return 0_B;
    }
    if (first.action == BlockAction::Free) {
        return saturating_add(*first.total_allocated, first.size);
    }
    return saturating_sub(*first.total_allocated, first.action == BlockAction::Alloc ? first.size : 0_B);
}

bool lacks_address(const MemoryEvent& event) { return event.action != BlockAction::Failure && !event.address; }

/// Empty for a device whose allocator is not modelled, such as the CPU's.
std::string_view allocator_of_device(std::string_view device) {
    if (device.starts_with("xpu")) {
        return "caching:platform=xpu";
    }
    return device.starts_with("cuda") || device.starts_with("hip") ? "caching" : "";
}

AllocatorFacts counted_facts(std::span<const MemoryEvent> events) {
    AllocatorFacts facts;
    for (const MemoryEvent& event : events) {
        // An allocator without a cache counts nothing.
        const std::optional<Bytes> reserved = event.total_reserved > 0_B ? event.total_reserved : std::nullopt;
        facts.peak_reserved = std::max(facts.peak_reserved, reserved);
        facts.reserved_at_failure = event.action == BlockAction::Failure ? reserved : facts.reserved_at_failure;
    }
    return facts;
}

/// The profile's steps are sorted already.
LoadedTrace trace_of_device(KinetoProfile& profile, const std::string& device) {
    // Files list one thread after another. Ties keep their order, which is the thread's own.
    std::vector<MemoryEvent> events = std::move(profile.devices[device]);
    std::ranges::stable_sort(events, {}, &MemoryEvent::time);
    const Nanos start = profile.steps.empty() ? events[0].time : std::min(events[0].time, profile.steps[0].time);

    TraceBuilder builder;
    builder.header().device = device;
    builder.header().baseline = baseline_before(events[0]);
    builder.header().facts = counted_facts(events);
    builder.header().default_allocator = allocator_of_device(device);
    builder.header().gpu_allocator = builder.header().default_allocator.empty() ? "caching" : "";
    auto step = profile.steps.begin();
    const auto mark_until = [&](Nanos time) {
        for (; step != profile.steps.end() && step->time <= time; ++step) {
            builder.advance_to(step->time - start);
            builder.mark(step->name);
        }
    };
    BlockPairer pairer(builder);
    ProfileCalls::Reader stacks(profile.calls, builder);
    for (const MemoryEvent& event : events) {
        mark_until(event.time);
        builder.advance_to(event.time - start);
        const TextId stack =
            event.action == BlockAction::Free ? TextId::None : stacks.stack_at(event.thread, event.time);
        pairer.add(event.action, {.size = event.size, .address = event.address, .detail = {.stack = stack}});
    }
    mark_until(Nanos{kMaxUint64});

    LoadedTrace loaded{.trace = std::move(builder).finish()};
    if (std::ranges::any_of(events, lacks_address)) {
        loaded.warnings.emplace_back("the profile has no addresses, so each free is paired with the newest live block "
                                     "of its size: the peak is right, but lifetimes are guesses");
    }
    pairer.append_warnings(loaded.warnings);
    if (profile.unreadable_steps > 0) {
        loaded.warnings.push_back("left out " + count_of(profile.unreadable_steps, "step mark") +
                                  " with malformed JSON");
    }
    return loaded;
}

Recording read_kineto(Input& input, const ReadOptions& options) {
    KinetoProfile profile = read_kineto_profile(input);
    if (profile.devices.empty()) {
        throw InputError(
            "this is a profile that was recorded without memory events: it has no [memory] entry; record it with "
            "torch.profiler.profile(profile_memory=True)");
    }
    std::ranges::stable_sort(profile.steps, {}, &KinetoProfile::Step::time);
    std::vector<RecordedDevice> devices;
    std::vector<std::string> names;
    for (const auto& [name, events] : profile.devices) {
        devices.push_back(
            {name, events.size(), std::ranges::count(events, BlockAction::Failure, &MemoryEvent::action) > 0});
        names.push_back(name);
    }
    Recording recording;
    for (const std::size_t chosen : choose_devices(devices, options.device, options.every_device)) {
        recording.traces.emplace_back(trace_of_device(profile, names[chosen])).devices = names;
    }
    return recording;
}

/// The older export is a bare list of events. In the newer, `traceEvents` may come after any amount of other data,
/// whereas a native event is short, and has a line to itself.
bool looks_like_profile(std::string_view json) {
    if (json.starts_with('[')) {
        return json.find(R"("ph")") != std::string_view::npos;
    }
    const bool outlasts_head = json.size() >= Input::kHeadLength / 2 && !json_value_length(json);
    const bool opens_a_block = trim(take_line(json)) == "{";
    return (opens_a_block || outlasts_head) && !trim(json).starts_with(R"({"op")");
}

} // namespace

Format kineto_format() {
    return {
        .name = "kineto",
        .title = "PyTorch profiles",
        .sniff = {.member = [](std::string_view key, std::string_view /*value*/) { return key == R"("traceevents")"; },
                  .guess = looks_like_profile},
        .read = read_kineto};
}

} // namespace allocsim
