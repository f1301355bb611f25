#include "traces/formats/trace_files.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/atb/atb.hpp"
#include "traces/formats/detect.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/formats/kineto/kineto.hpp"
#include "traces/formats/rmm/rmm_log.hpp"
#include "traces/formats/snapshot/snapshot.hpp"
#include "traces/formats/write_trace.hpp"
#include "traces/model/devices.hpp"

namespace allocsim {
namespace {

LoadedTrace read_any_format(Input& input, const ReadOptions& options) {
    try {
        switch (detect_format(input)) {
        case Format::Atb:
            return read_atb(input);
        case Format::Kineto:
            return read_kineto(input, options.device);
        case Format::Snapshot:
            return read_snapshot(input, options.device);
        case Format::VizPage:
            return read_viz_page(input, options.device);
        case Format::RmmLog:
            return read_rmm_log(input);
        case Format::Intervals:
            return read_intervals(input, options.inclusive_upper);
        case Format::Jsonl:
            break;
        }
        return read_jsonl(input);
    } catch (const SourceError&) {
        throw;
    } catch (const InputError&) {
        input.check_archive();
        throw;
    }
}

} // namespace

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

LoadedTrace load_trace(const std::string& path, const ReadOptions& options, const Progress& progress) {
    try {
        Input input(open_source(path, progress));
        LoadedTrace loaded = read_any_format(input, options);
        const std::optional<StartState>& start = loaded.trace.header.start;
        if (loaded.trace.events.empty() && (!start || start->segments.empty())) {
            throw InputError("the trace is empty: it has no events; check the step that recorded it");
        }
        if (loaded.devices.empty() && !device_matches(loaded.trace.header.device, options.device)) {
            loaded.warnings.push_back("this format holds one device, so --device " + in_quotes(options.device) +
                                      " is ignored");
        }
        if (options.inclusive_upper && loaded.format != kIntervalsName) {
            loaded.warnings.emplace_back("this is not interval CSV, so --inclusive-upper is ignored");
        }
        return loaded;
    } catch (const InputError& error) {
        throw InputError(input_name(path), error);
    }
}

std::string_view format_for_name(const std::string& path) {
    const std::string name = without_compression_suffix(path);
    if (name.ends_with(".atb")) {
        return kAtbName;
    }
    if (name.ends_with(".csv")) {
        return kIntervalsName;
    }
    if (name.ends_with(".jsonl") || name.ends_with(".ndjson") || name == "-" || name.starts_with("/dev/")) {
        return kJsonlName;
    }
    throw InputError(
        printable(path) +
        ": the name does not tell the format; end it in .jsonl, .atb or .csv, then .gz or .zst to compress");
}

void save_trace(const Trace& trace, const std::string& path) {
    const std::string_view format = format_for_name(path);
    const std::unique_ptr<Output> output = open_output(path);
    write_trace(trace, format, *output, {});
    output->commit();
}

} // namespace allocsim
