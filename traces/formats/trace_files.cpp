#include "traces/formats/trace_files.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/bundled_files.hpp"
#include "traces/formats/detect.hpp"
#include "traces/formats/other_kinds.hpp"
#include "traces/formats/registry.hpp"
#include "traces/io/bundle.hpp"
#include "traces/model/devices.hpp"

#include <filesystem>

namespace allocsim {
namespace {

bool is_empty(const LoadedTrace& loaded) {
    const std::optional<StartState>& start = loaded.trace.header.start;
    return loaded.trace.events.empty() && (!start || start->segments.empty());
}

void note_format(LoadedTrace& loaded, const Format& format, const ReadOptions& options) {
    loaded.format = format.name;
    if (const std::string& cut_off = loaded.trace.header.cut_off; !cut_off.empty()) {
        loaded.warnings.insert(loaded.warnings.begin(), printable(cut_off));
    }
    if (loaded.devices.empty() && !device_matches(loaded.trace.header.device, options.device)) {
        loaded.warnings.push_back("this format holds one device, so --device " + in_quotes(options.device) +
                                  " is ignored");
    }
    if (options.inclusive_upper && !format.takes_inclusive_upper) {
        const auto title = [](const Format& other) { return other.takes_inclusive_upper ? other.title : ""; };
        loaded.warnings.push_back("this is not " + list_formats(title, "or") + ", so --inclusive-upper is ignored");
    }
}

Recording read_as(const Format& format, Input& input, const ReadOptions& options) {
    Recording recording = format.read(input, options);
    std::erase_if(recording.traces, is_empty);
    if (recording.traces.empty()) {
        throw InputError("the trace is empty: it has no events; check the step that recorded it");
    }
    for (LoadedTrace& loaded : recording.traces) {
        note_format(loaded, format, options);
    }
    return recording;
}

/// `work()`, but damage to an archive is reported instead of the nonsense that it causes.
template <class Work>
Recording blaming_damage(Input& input, Work work) {
    try {
        return work();
    } catch (const SourceError&) {
        throw;
    } catch (const InputError&) {
        input.check_archive();
        throw;
    }
}

/// It has no trace if the file is none. One that starts as a trace must be sound, so that no rank is lost.
Recording read_if_trace(Input& input, const ReadOptions& options) {
    Detection found;
    try {
        found = detect(input);
        return read_as(*found.format, input, options);
    } catch (const SourceError&) {
        throw;
    } catch (const InputError&) {
        if (found.is_sure) {
            throw;
        }
        return {};
    }
}

Recording read_bundle(Input& bundle, const ReadOptions& options) {
    const ReadOptions whole{.inclusive_upper = options.inclusive_upper, .every_device = true};
    BundledFiles files;
    for_each_bundled_file(bundle, [&](const std::string& path, Input& file) {
        // JAX's profiler repeats a profile in files that look like PyTorch's.
        if (path.find("plugins/profile/") != std::string::npos && path.find("trace.json") != std::string::npos &&
            path.find(".pt.trace.json") == std::string::npos) {
            return;
        }
        files.add(path, blaming_damage(file, [&] { return read_if_trace(file, whole); }));
    });
    return std::move(files).join(options);
}

Recording read_any_format(Input input, const ReadOptions& options) {
    return blaming_damage(input, [&] {
        if (is_bundle(input.window())) {
            refuse_other_signature(input.window());
            return read_bundle(input, options);
        }
        return read_as(*detect(input).format, input, options);
    });
}

} // namespace

Recording load_recording(std::span<const std::string> paths, const ReadOptions& options, const Progress& progress) {
    Recording job;
    for (std::size_t rank = 0; rank < paths.size(); ++rank) {
        Recording file = at_place(input_name(paths[rank]),
                                  [&] { return read_any_format(Input(open_source(paths[rank], progress)), options); });
        for (LoadedTrace& loaded : file.traces) {
            job.traces.emplace_back(std::move(loaded)).rank = rank;
        }
    }
    return job;
}

LoadedTrace load_trace(const std::string& path, ReadOptions options, const Progress& progress) {
    options.every_device = false;
    return std::move(load_recording({&path, 1}, options, progress).traces.front());
}

const Format* format_of_file(const std::string& path) {
    try {
        std::error_code missing;
        if (path == "-" || !std::filesystem::is_regular_file(path, missing)) {
            return nullptr;
        }
        Input input(open_source(path, {}));
        return detect(input).format;
    } catch (const InputError&) {
        return nullptr;
    }
}

const Format& format_for_name(std::string_view path) {
    if (const Format* format = format_by_suffix(path)) {
        return *format;
    }
    if (without_compression_suffix(path) == "-" || path.starts_with("/dev/")) {
        return formats().front();
    }
    const auto suffix = [](const Format& format) { return format.suffixes.empty() ? "" : format.suffixes.front(); };
    throw InputError(printable(path) + ": the name does not tell the format; end it in " + list_formats(suffix, "or") +
                     ", then .gz or .zst to compress");
}

void save_trace(const Trace& trace, const std::string& path) {
    const Format& format = format_for_name(path);
    const std::unique_ptr<Output> output = open_output(path);
    format.write(trace, *output, {});
    output->commit();
}

} // namespace allocsim
