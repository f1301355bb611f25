#include "traces/formats/write_trace.hpp"

#include "traces/formats/atb/atb.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/jsonl/jsonl.hpp"

namespace allocsim {

void write_trace(const Trace& trace, std::string_view format, Output& output, const Progress& progress) {
    if (format == kAtbName) {
        write_atb(trace, output);
    } else if (format == kIntervalsName) {
        write_intervals(trace, output, progress);
    } else {
        write_jsonl(trace, output, progress);
    }
}

} // namespace allocsim
