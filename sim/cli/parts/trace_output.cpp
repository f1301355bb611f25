#include "sim/cli/parts/trace_output.hpp"

#include "sim/cli/parts/console.hpp"
#include "sim/report/json.hpp"
#include "traces/formats/csv/intervals.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/io/output.hpp"
#include "traces/support/errors.hpp"

namespace allocsim {

void check_trace_output(const std::string& path, bool wants_json) {
    if (is_standard_output(path) && wants_json) {
        throw InputError("the trace and --json both need standard output; write the trace to a file");
    }
    format_for_name(path);
}

void write_trace_output(LoadedTrace loaded, const std::string& path, bool wants_json) {
    // A bar would garble a trace that goes to the same terminal.
    save_trace(loaded.trace, path, is_standard_output(path) ? Progress{} : ProgressBar("writing").callback());
    if (wants_json) {
        loaded.format = format_for_name(path);
        if (loaded.format == kIntervalsName) { // It keeps the blocks only, so it is another trace.
            loaded.trace = load_trace(path).trace;
        }
        print(info_json(Subject(std::move(loaded))));
    }
}

} // namespace allocsim
