#include "sim/render/listings.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"
#include "traces/generators/workloads.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

std::string parameters_table(const std::vector<Parameter>& parameters) {
    Table table("<<", 4);
    for (const Parameter& parameter : parameters) {
        table.add({fmt::format("{}={}", parameter.name, parameter.default_value),
                   fmt::format("{} ({})", parameter.help, describe_values(parameter))});
    }
    return table.render({});
}

std::string event_counts(const TraceSummary& summary) {
    std::vector<std::string> counts;
    for (std::size_t op = 0; op < kOpNames.size(); ++op) {
        if (summary.op_counts[op] > 0) {
            counts.push_back(count_of(summary.op_counts[op], op == raw(Op::Driver) ? "driver call" : kOpNames[op]));
        }
    }
    return counts.empty() ? "none" : fmt::format("{}: {}", format_count(summary.events), fmt::join(counts, ", "));
}

void add_recording_rows(Table& table, const LoadedTrace& loaded) {
    const TraceHeader& header = loaded.trace.header;
    if (!header.device.empty()) {
        const std::string others = fmt::format(" (--device chooses among {})", fmt::join(loaded.devices, ", "));
        table.add({"device", printable(header.device) + (loaded.devices.size() > 1 ? others : "")});
    }
    if (!header.allocator.empty()) {
        table.add({"recorded under", printable(header.allocator)});
    }
    if (header.capacity) {
        table.add({"capacity", format_size(*header.capacity)});
    }
    if (header.start && !header.start->segments.empty()) {
        table.add({"start state", fmt::format("{} in {}, with {} live", format_size(header.start->reserved()),
                                              count_of(header.start->segments.size(), "segment"),
                                              count_of(loaded.trace.start_blocks, "block"))});
    }
    if (header.baseline > 0_B) {
        table.add({"baseline", format_size(header.baseline) + " live before the recording began"});
    }
}

} // namespace

std::string info_text(std::string_view name, const PreparedTrace& prepared, Paint paint) {
    const TraceSummary& summary = prepared.summary;
    Table table("<<");
    table.add({"trace", fmt::format("{} ({})", name, prepared.loaded.format)});
    add_recording_rows(table, prepared.loaded);
    table.add({"events", event_counts(summary)});
    table.add({"queues", fmt::format("{}; {} with a frontier", format_count(summary.queues),
                                     count_of(summary.frees_with_frontier, "free"))});
    table.add({"duration", format_duration(summary.duration)});
    table.add({"peak requested", fmt::format("{} ({}), at event {}", format_size(summary.peak_requested),
                                             count_of(raw(summary.peak_requested), "byte"), summary.peak_event)},
              Tone::Strong);
    table.add({"most live blocks", format_count(summary.peak_live_blocks)});
    table.add({"largest request", format_size(summary.largest_request)});
    table.add({"live at the end", fmt::format("{} in {}", format_size(summary.live_bytes_at_end),
                                              count_of(summary.live_blocks_at_end, "block"))});
    if (summary.failed_allocs > 0) {
        table.add({"failed", count_of(summary.failed_allocs, "request") + " in the recording"}, Tone::Bad);
    }
    return table.render(paint) + upper_note(prepared.trace().header.inclusive_upper) +
           (prepared.lacks_history() ? '\n' + paragraph(fmt::format("Note that {}.", kHistoryHint)) : "");
}

std::string strategies_text(std::span<const StrategyInfo> strategies, Paint paint) {
    std::string text;
    for (const StrategyInfo& info : strategies) {
        const char* const unmodelled = info.needs_gpu ? "needs --backend cuda or hip" : "a reference";
        text += fmt::format("{} ({})\n  {}\n{}\n", paint(Tone::Strong, std::string(info.name)),
                            info.models.empty() ? unmodelled : fmt::format("models {}", info.models), info.summary,
                            parameters_table(info.parameters));
    }
    return text + "Choose one with -s NAME[:key=value,...], such as -s tlsf:alignment=256,slab-size=64MiB\n"
                  "For your own allocator: -s plugin:path=./libmine.so\n";
}

std::string workloads_text() {
    std::string text = "Workloads, as NAME[:key=value,...]:\n";
    for (const Workload& workload : workloads()) {
        text += fmt::format("  {}: {}\n{}", workload.name, workload.summary, parameters_table(workload.parameters));
    }
    return text;
}

} // namespace allocsim
