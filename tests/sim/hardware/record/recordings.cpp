#include "tests/sim/hardware/record/recordings.hpp"

#include "tests/support/catch.hpp"
#include "traces/formats/trace_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace allocsim::test {
namespace {

std::filesystem::path build_folder() { return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path(); }

} // namespace

std::string outline(const Trace& trace) {
    const auto queue = [&](QueueId id) { return fmt::format("q{}", trace.queue_labels[raw(id)]); };
    const auto point = [&](FrontierEntry entry) { return fmt::format("{}:{}", queue(entry.queue), raw(entry.value)); };
    std::map<Slot, std::string> names;
    std::uint32_t allocs = 0;
    std::vector<std::string> lines;
    for (const Event& event : trace.events) {
        std::string& line = lines.emplace_back(kOpNames[raw(event.op)]);
        if (event.op == Op::Alloc) {
            const std::string& tag = trace.text(trace.detail(event).tag);
            names[event.slot()] = trace.name_text(BlockId{allocs++});
            line += fmt::format(" {} {} {} {}{}", names[event.slot()], raw(event.size()), queue(event.queue),
                                tag.substr(0, tag.find(',')), event.failed() ? " failed" : "");
        } else if (event.op == Op::Free) {
            line += " " + names[event.slot()];
            for (const FrontierEntry& entry : trace.frontier(event)) {
                line += " after " + point(entry);
            }
        } else if (event.op == Op::Signal) {
            line += " " + point({event.queue, event.value()});
        } else if (event.op == Op::Wait) {
            line += fmt::format(" {} {}", queue(event.queue), point(event.awaited()));
        }
    }
    return fmt::format("{}", fmt::join(lines, "; "));
}

bool can_record(const std::string& vendor) {
    const bool is_built = std::filesystem::exists(build_folder() / "recorded" / (vendor + "_script"));
    if (!is_built) {
        skip("the headers of " + vendor + " were not found");
    }
    return is_built;
}

Recording run_recording(const std::string& vendor, const std::string& script) {
    const Scratch scratch;
    const std::string setup = R"(cd "$1" && mkdir tmp; built=$2; gpu=$2/recorded/$3_script
        unset ALLOCSIM_CUPTI CUDA_INJECTION64_PATH {CUDA,HIP,ROCR}_VISIBLE_DEVICES
        export TMPDIR=$PWD/tmp LD_LIBRARY_PATH=$2/stand_ins/$3 STAND_IN_ALLOW_LEAKS=1
        ulimit -c 0; record() { allocsim record -o run.jsonl "$@"; }; )";
    Recording recording{run_script(setup + script, {scratch.path(""), build_folder(), vendor}), {}, {}};
    CHECK(std::filesystem::is_empty(scratch.path("tmp")));
    if (std::filesystem::exists(scratch.path("run.jsonl"))) {
        recording.trace = load_trace(scratch.path("run.jsonl")).trace;
        recording.events = outline(recording.trace);
    }
    return recording;
}

Recording record_steps(const std::string& vendor, const std::string& steps) {
    Recording recording = run_recording(vendor, "record -- \"$gpu\" '" + steps + "'");
    INFO(vendor << ": " << steps << '\n' << recording.err);
    REQUIRE(recording.status == 0);
    return recording;
}

} // namespace allocsim::test
