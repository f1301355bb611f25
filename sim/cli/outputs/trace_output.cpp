#include "sim/cli/outputs/trace_output.hpp"

#include "sim/cli/process/console.hpp"
#include "sim/render/listings.hpp"
#include "traces/formats/registry.hpp"
#include "traces/formats/shared/labels.hpp"
#include "traces/formats/trace_files.hpp"

#include <filesystem>

namespace allocsim {

std::string trace_name_help() {
    const auto suffix = [](const Format& format) { return format.suffixes.empty() ? "" : format.suffixes.front(); };
    return "Ends in " + list_formats(suffix, "or") + ", then .gz or .zst to compress";
}

void check_trace_name(const OutputArgument& output) {
    if (output.is_wanted()) {
        format_for_name(output.path());
    }
}

void write_trace_to(OutputArgument& output, const Trace& trace) {
    // A bar would garble a trace that goes to the same terminal.
    format_for_name(output.path())
        .write(trace, output.stream(),
               output.takes_standard_output() ? Progress{} : console_listener().begin("writing"));
}

void deliver_trace(LoadedTrace loaded, OutputArgument& output, CommandFiles& files, bool wants_json) {
    const Format& format = format_for_name(output.path());
    loaded.format = format.name;
    drop_unused_labels(loaded.trace);
    // It keeps the blocks only, so it is another trace.
    const bool reads_back = wants_json && format.keeps_only_blocks;
    if (std::error_code missing; reads_back && std::filesystem::is_other(output.path(), missing)) {
        throw InputError("--json reads a CSV output back, which a pipe or device does not allow; name a plain file");
    }
    write_trace_to(output, loaded.trace);
    if (!wants_json) {
        return;
    }
    if (reads_back) {
        files.commit();
        loaded.trace = load_trace(output.path()).trace;
    }
    files.report(info_json(PreparedTrace(std::move(loaded))));
}

} // namespace allocsim
