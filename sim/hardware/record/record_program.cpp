#include "sim/hardware/record/record_program.hpp"

#include "sim/hardware/record/log_folder.hpp"
#include "sim/hardware/record/recorded_trace.hpp"
#include "sim/hardware/record/recorders.hpp"
#include "sim/hardware/record/supervisor.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/io/file_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

constexpr std::string_view kEveryDevice = "all";

/// `run.jsonl.zst` becomes `run.cuda1.jsonl.zst`.
std::string output_for(std::string path, std::string device) {
    std::erase_if(device, [](char c) { return c == ':' || c == '/'; });
    return path.insert(without_compression_suffix(path).rfind('.'), '.' + device);
}

/// Of those that `output_for` may name, since the devices are known only after the run.
void refuse_protected_device_files(const std::filesystem::path& output) {
    const std::string name = output.filename();
    const std::size_t dot = without_compression_suffix(name).rfind('.');
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator("." / output.parent_path(), missing)) {
        const std::string other = entry.path().filename();
        const auto is_for = [&](const char* kind) { return other.starts_with(name.substr(0, dot + 1) + kind); };
        if (std::ranges::any_of(std::array{"cuda", "hip"}, is_for) && other.ends_with(name.substr(dot))) {
            refuse_protected(output.parent_path() / other);
        }
    }
}

/// A run may take days, so whatever is wrong with the output must show first.
void check_record_output(const RecordRequest& request) {
    if (is_standard_output(request.output)) {
        throw InputError("standard output is the command's own; give -o a file, such as run.jsonl");
    }
    format_for_name(request.output);
    if (request.device == kEveryDevice && without_compression_suffix(request.output).starts_with("/dev/")) {
        throw InputError("--device all writes a file for each GPU; give -o a name such as run.jsonl");
    }
    if (request.device == kEveryDevice) {
        refuse_protected_device_files(request.output);
    }
}

void save_device(const RecordRequest& request, std::span<const ProcessLog> logs, const std::string& device,
                 const std::string& path) {
    const LoadedTrace loaded = recorded_trace(logs, device);
    for (const std::string& warning : loaded.warnings) {
        request.warn(fmt::format("{}: {}", device, warning));
    }
    save_trace(loaded.trace, path);
    if (!device.empty()) {
        request.inform(fmt::format("wrote {}: {} on {}", printable(path),
                                   count_of(loaded.trace.name_values.size(), "request"), device));
    }
}

/// A mistaken `--device` shows only after the run, and must not cost it.
const std::string& chosen_device(const RecordRequest& request, std::span<const RecordedDevice> devices) {
    const bool is_named = !request.device.empty() && std::ranges::any_of(devices, [&](const RecordedDevice& device) {
        return device_matches(device.name, request.device);
    });
    const std::string& chosen = devices[choose_device(devices, is_named ? request.device : "")].name;
    std::vector<std::string_view> names;
    for (const RecordedDevice& device : devices) {
        names.emplace_back(device.name);
    }
    if (!is_named && !request.device.empty()) {
        request.warn(fmt::format("--device {} matches none of what the command used ({}), so {} is written",
                                 in_quotes(request.device), fmt::join(names, ", "), chosen));
    } else if (!is_named && devices.size() > 1) {
        request.warn(fmt::format("the command used several GPUs ({}), and only {} is written; --device chooses "
                                 "another, or all",
                                 fmt::join(names, ", "), chosen));
    }
    return chosen;
}

/// One sentence for each distinct problem, since every rank of a job tends to have the same.
std::vector<std::string> problems_of(std::span<const ProcessLog> logs) {
    std::map<std::string, std::vector<std::string_view>> sufferers;
    for (const ProcessLog& log : logs) {
        if (!log.problem.empty()) {
            sufferers[log.problem].emplace_back(log.name);
        }
        if (log.is_running) {
            sufferers["it outlives the command, so its later calls are missing"].emplace_back(log.name);
        }
    }
    std::vector<std::string> sentences;
    for (const auto& [problem, names] : sufferers) {
        const std::string others = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
        sentences.push_back(fmt::format("{}{}: {}", names[0], others, problem));
    }
    return sentences;
}

void save_recording(const RecordRequest& request, std::span<const ProcessLog> logs, const Recorders& recorders) {
    const std::vector<RecordedDevice> devices = recorded_devices(logs);
    const std::vector<std::string> problems = problems_of(logs);
    if (devices.empty() && std::ranges::any_of(logs, [](const ProcessLog& log) { return !log.problem.empty(); })) {
        throw MachineError(fmt::format("nothing was recorded: {}", fmt::join(problems, "; ")));
    }
    std::ranges::for_each(problems, request.warn);
    if (devices.empty()) {
        request.warn(fmt::format(
            "the command allocated no GPU memory that could be seen, so {} has no requests{}",
            printable(request.output),
            recorders.cuda.empty() ? "; this build has no CUDA recorder, which needs CUPTI's headers" : ""));
        save_device(request, logs, "", request.output);
    } else if (request.device == kEveryDevice) {
        for (const RecordedDevice& device : devices) {
            save_device(request, logs, device.name, output_for(request.output, device.name));
        }
    } else {
        save_device(request, logs, chosen_device(request, devices), request.output);
    }
}

} // namespace

int record_program(const RecordRequest& request) {
    check_record_output(request);
    const Recorders recorders = find_recorders();
    std::optional<Supervisor> supervisor(std::in_place);
    std::optional<LogFolder> folder(std::in_place);
    std::vector<std::string> warnings;
    std::vector<std::string> environment = recording_environment(recorders, folder->path(), warnings);
    std::ranges::for_each(warnings, request.warn);

    const int status = supervisor->run(request.command, std::move(environment), [&] { folder->watch(); });
    try {
        const std::vector<ProcessLog> logs = folder->read();
        // Now Ctrl-C is ours again, and there is no folder for it to leave behind.
        folder.reset();
        supervisor.reset();
        save_recording(request, logs, recorders);
    } catch (const std::runtime_error& error) {
        if (status == 0) {
            throw;
        }
        request.warn(error.what());
    }
    return status;
}

} // namespace allocsim
