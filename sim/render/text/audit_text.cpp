#include "sim/render/text/audit_text.hpp"

#include "sim/render/compare.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "sim/studies/shared/outcome.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::string_view kNotTimed = "not timed: it has no model";

std::vector<std::string> latency_titles() { return {"call", "count", "median", "99%", "99.9%", "worst", "at event"}; }

/// A line for each kind of call that was made.
std::vector<std::vector<std::string>> latency_lines(const Latency& latency) {
    std::vector<std::vector<std::string>> lines;
    for (std::size_t kind = 0; kind < latency.by_call.size(); ++kind) {
        if (const CallLatency& call = latency.by_call.at(kind); call.calls > 0) {
            lines.push_back({std::string(kStrategyCallNames.at(kind)), format_count(call.calls),
                             format_duration(call.median), format_duration(call.p99), format_duration(call.p999),
                             format_duration(call.worst), std::to_string(call.worst_event)});
        }
    }
    return lines;
}

} // namespace

std::string leak_clause(const HeapLeak& leak) {
    return fmt::format("{}{}, it refuses {} that a new heap serves",
                       leak.capacity ? "with --capacity " + exact_size(*leak.capacity) + " and " : "",
                       leak.event ? fmt::format("at event {}, with nothing live or busy", *leak.event)
                                  : "after the trace, with every block freed and idle",
                       format_size(leak.size));
}

std::string mismatch_clause(const Trace& trace, const Divergence& mismatch) {
    return fmt::format("id {} asks for {}; the result is {}, but in the reference {}", shown_id(trace, mismatch.block),
                       format_size(mismatch.size), outcome_of(mismatch.ours), outcome_of(mismatch.theirs));
}

std::string agreement_text(const Trace& trace, const Report& report, Paint paint) {
    const std::optional<Agreement>& agreement = report.audit.agreement;
    if (!agreement) {
        return "";
    }
    const std::string lead = fmt::format("Against {}{}", printable(agreement->reference.as_written()),
                                         report.course == Course::Cold ? "" : ", with both started cold");
    const std::string alike = count_of(agreement->requests_alike, "request");
    if (const std::optional<Divergence>& mismatch = agreement->mismatch) {
        return fmt::format(
            "\n{}\n{}",
            paint(Tone::Bad, fmt::format("{}: a mismatch at event {}, after {} alike.", lead, mismatch->event, alike)),
            paragraph(capitalised(mismatch_clause(trace, *mismatch)) + '.'));
    }
    return fmt::format("\n{}\n", paint(Tone::Good, fmt::format("{}: the two agree throughout, on {}.", lead, alike)));
}

std::string latency_text(const Report& report, Paint paint) {
    const std::optional<Latency>& latency = report.audit.latency;
    if (!latency) {
        return report.audit.wants_latency ? fmt::format("\nThe strategy is {}.\n", kNotTimed) : "";
    }
    Table table("<>>>>>>", 2);
    table.add(latency_titles(), Tone::Faint);
    for (std::vector<std::string>& line : latency_lines(*latency)) {
        table.add(std::move(line));
    }
    return fmt::format("\n{}\n{}  {}\n",
                       paint(Tone::Strong, fmt::format("The strategy's own calls on this host, less {} for the clock:",
                                                       format_duration(latency->clock_overhead))),
                       table.render(paint),
                       latency->host_memory
                           ? fmt::format("It takes {} of host memory.", format_size(*latency->host_memory))
                           : "Its host memory is unknown, since this malloc keeps no count.");
}

std::string latency_table(std::span<const Row> rows, Paint paint) {
    if (!rows.front().report.audit.wants_latency) {
        return "";
    }
    Table table("<><>>>>>>", 2);
    std::vector<std::string> titles = latency_titles();
    titles.insert(titles.begin(), {"strategy", "host memory"});
    table.add(titles, Tone::Strong);
    for (const Row& row : rows) {
        const std::optional<Latency>& latency = row.report.audit.latency;
        if (!latency) {
            table.add_remark({name_of(row)}, std::string(kNotTimed));
            continue;
        }
        std::string name = name_of(row);
        std::string memory = latency->host_memory ? format_size(*latency->host_memory) : "unknown";
        std::vector<std::vector<std::string>> lines = latency_lines(*latency);
        lines.resize(std::max<std::size_t>(lines.size(), 1));
        for (std::vector<std::string>& line : lines) {
            line.insert(line.begin(), {std::exchange(name, ""), std::exchange(memory, "")});
            table.add(std::move(line));
        }
    }
    return "\nThe strategies' own calls on this host, less the clock's overhead:\n" + table.render(paint);
}

std::string leaks_table(std::span<const Row> rows, Paint paint) {
    Table table("<<", 2);
    for (const Row& row : rows) {
        if (const std::optional<HeapLeak>& leak = row.report.audit.leak) {
            table.add({name_of(row), leak_clause(*leak)});
        }
    }
    const std::string lines = table.render(paint);
    return lines.empty() ? "" : "\nLeaks:\n" + lines;
}

} // namespace allocsim
