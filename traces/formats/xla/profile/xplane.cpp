#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/formats/xla/profile/allocator_trace.hpp"
#include "traces/io/text/encoding.hpp"
#include "traces/model/devices.hpp"

namespace allocsim::xla {
namespace {

[[noreturn]] void refuse_without_memory(const Profile& profile) {
    if (profile.foreign_events > 0) {
        throw InputError("the profile's " + count_of(profile.foreign_events, "allocator event") +
                         " lack the names, sizes or addresses that XLA's BFC allocator gives; those of a TPU, or of "
                         "TensorFlow before 2.3, cannot be replayed");
    }
    throw InputError("this is a JAX or TensorFlow profile without allocator events or compiled programs; record it "
                     "with host_tracer_level 2 or more and the default allocator, or for TensorFlow on a CPU with "
                     "TF_CPU_ALLOCATOR_USE_BFC=true");
}

/// One step may have several events.
void order_steps(std::vector<ProfiledStep>& steps) {
    std::ranges::stable_sort(steps, {}, &ProfiledStep::time);
    steps.erase(std::ranges::unique(steps, {}, &ProfiledStep::number).begin(), steps.end());
}

/// A log that cannot be read is for its own reader to report.
std::vector<Dump> dumps_in(std::span<const std::string> logs) {
    std::vector<Dump> dumps;
    for (const std::string& path : logs) {
        try {
            Input input(open_source(path, {}));
            decode_text(input);
            for (Dump& dump : read_failure_log(input).dumps) {
                dumps.emplace_back(std::move(dump)).path = path;
            }
        } catch (const InputError&) {
            continue;
        }
    }
    return dumps;
}

ProfiledGpu gpu_of(const Profile& profile, std::string_view allocator) {
    const std::optional<std::uint64_t> number = gpu_number(allocator);
    const auto gpu = number ? profile.gpus.find(*number) : profile.gpus.end();
    return gpu != profile.gpus.end() ? gpu->second : ProfiledGpu{};
}

/// The largest of those that `wanted` names.
LoadedTrace take_program(Profile& profile, std::string_view wanted) {
    std::vector<RecordedDevice> devices;
    devices.reserve(profile.programs.size());
    for (const auto& [device, loaded] : profile.programs) {
        devices.push_back({device, raw(loaded.trace.header.facts.program.value_or(ProgramFacts{}).heap_size)});
    }
    ProfiledProgram& program = profile.programs[choose_device(devices, wanted)];
    program.loaded.trace.header.device = program.device;
    if (profile.allocators.empty() && wanted.empty()) {
        program.loaded.warnings.emplace_back("the profile has no events of a BFC allocator, as under JAX on a CPU, so "
                                             "this is the largest of its compiled programs");
    }
    return std::move(program.loaded);
}

Recording read_xplane(Input& input, const ReadOptions& options) {
    Profile profile = read_space(input);
    if (profile.allocators.empty() && profile.programs.empty()) {
        refuse_without_memory(profile);
    }
    order_steps(profile.steps);
    std::vector<std::string> allocators;
    std::vector<RecordedDevice> devices;
    std::string wanted = options.device;
    for (const auto& [name, allocator] : profile.allocators) {
        allocators.push_back(name);
        devices.push_back({device_name(name, gpu_of(profile, name).is_amd ? "hip" : "cuda"), allocator.events.size()});
        wanted = is_named(name, wanted) ? devices.back().name : wanted;
    }
    std::vector<std::string> names;
    std::ranges::transform(devices, std::back_inserter(names), &RecordedDevice::name);
    std::ranges::transform(profile.programs, std::back_inserter(names), &ProfiledProgram::device);
    const auto match = std::ranges::find_if(names, [&](const auto& name) { return device_matches(name, wanted); });
    if (match == names.end()) {
        throw InputError(unknown_name("device", wanted, std::vector<std::string_view>(names.begin(), names.end())));
    }

    Recording recording;
    if (match >= names.begin() + std::ssize(devices)) {
        recording.traces.push_back(take_program(profile, wanted));
    } else {
        const std::vector<Dump> dumps = dumps_in(options.logs);
        for (const std::size_t chosen : choose_devices(devices, wanted, options.every_device)) {
            TraceHeader& header =
                recording.traces.emplace_back(trace_of_allocator(profile, allocators[chosen], dumps)).trace.header;
            header.device = names[chosen];
            header.facts.device_size = gpu_of(profile, allocators[chosen]).size;
        }
    }
    for (LoadedTrace& loaded : recording.traces) {
        loaded.devices = names;
        loaded.warnings.insert(loaded.warnings.end(), profile.warnings.begin(), profile.warnings.end());
    }
    return recording;
}

} // namespace
} // namespace allocsim::xla

namespace allocsim {

Format xplane_format() {
    return {.name = "xplane",
            .title = "JAX and TensorFlow profiles",
            .sniff = {.start = xla::starts_like_space},
            .read = xla::read_xplane};
}

} // namespace allocsim
