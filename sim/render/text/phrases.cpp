#include "sim/render/text/phrases.hpp"

#include "sim/render/escape.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string explain_oom(const FirstOom& oom, Bytes capacity, Bytes lower_bound) {
    const Breakdown& held = oom.held;
    const std::string room = format_size(saturating_sub(capacity, held.total));
    const auto advise = [&](std::string_view remedy) {
        return lower_bound <= capacity
                   ? std::string(remedy)
                   : fmt::format("Yet no setting would help in the end: the GPU is short by {} at the trace's peak.",
                                 format_size(lower_bound - capacity));
    };
    switch (oom.cause) {
    case OomCause::Limit:
        return fmt::format("The allocator's own ceiling, such as a memory fraction, refused it while the device had {} "
                           "more to give. {}",
                           room, advise("Raise that ceiling."));
    case OomCause::Capacity:
        return fmt::format(
            "With the {} of live requests it exceeds the capacity: the GPU is short by {}. So no setting "
            "would help, and no allocator could serve it. Keep less memory live, or use a larger GPU.",
            format_size(held.requested), format_size(oom.shortfall(capacity)));
    case OomCause::Rounding:
        return fmt::format("It would fit but for {} of rounding in the live blocks. {}", format_size(held.rounding),
                           advise("A finer granule would help."));
    case OomCause::Pending:
        return fmt::format("It would fit but for {} that is freed and still in use on a queue. {}",
                           format_size(held.pending), advise("Synchronising earlier would help."));
    case OomCause::Fragmentation:
        break;
    }
    return fmt::format("{} is free, but the strategy cannot use it: its largest free range is {}, and the device "
                       "has {} more to give. {}",
                       format_size(capacity - held.requested - held.rounding - held.pending),
                       format_size(held.largest_free), room,
                       advise("Another strategy or setting may fit; allocsim compare tries them."));
}

} // namespace

std::string percent(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string baseline_note(const TraceHeader& header) {
    return header.baseline == 0_B
               ? ""
               : fmt::format("Another {} was live before the recording began, and is in none of these figures.\n",
                             format_size(header.baseline));
}

std::string upper_note(const TraceHeader& header) {
    if (!header.inclusive_upper) {
        return "";
    }
    return *header.inclusive_upper ? "'upper' was read as inclusive: a buffer is still live then. Without "
                                     "--inclusive-upper it is exclusive.\n"
                                   : "'upper' was read as exclusive: a buffer is free by then. If it is inclusive, "
                                     "give --inclusive-upper.\n";
}

std::string headline(std::string_view name, const PreparedTrace& prepared, Bytes capacity) {
    const TraceHeader& header = prepared.trace().header;
    return fmt::format("{}{}: {}, {}, capacity {}\n{}", name,
                       header.device.empty() ? "" : fmt::format(" ({})", printable(header.device)),
                       count_of(prepared.summary.events, "event"), count_of(prepared.summary.queues, "queue"),
                       header.start && capacity == kUnknownCapacity ? "unknown" : format_size(capacity),
                       baseline_note(header) + upper_note(header));
}

std::string setting_line(const StrategyChoice& strategy) {
    const Advice* advice = strategy.info().advice;
    if (advice == nullptr) {
        return "-s " + shell_word(strategy.as_written());
    }
    const std::string value = advice->value_for(strategy);
    return fmt::format("{}={}", advice->variable, value.empty() ? "" : shell_word(value));
}

std::string shown_id(const Trace& trace, BlockId block) {
    const std::string name = trace.name_text(block);
    return trace.name(block).kind == BlockName::Kind::Text ? in_quotes(name) : name;
}

std::string blocked_holes_note(const PreparedTrace& prepared, const Report& report) {
    const Breakdown& peak = report.metrics.at_peak;
    // Twice the largest request is beyond what rounding to size classes could hide.
    const Bytes ample = saturating_add(prepared.summary.largest_request, prepared.summary.largest_request);
    const bool has_frontiers = !prepared.trace().frontiers.empty() && prepared.summary.queues > 1;
    if (report.traits.understands != Understands::Frontiers || !has_frontiers || peak.largest_free <= ample ||
        peak.stranded <= peak.total - peak.stranded) {
        return "";
    }
    return '\n' + paragraph(fmt::format("Note that one busy free bars other queues from the whole hole that it merges "
                                        "with. That is the likely reason why {} grew though it had a free range of {}.",
                                        printable(report.strategy.as_written()), format_size(peak.largest_free)));
}

std::string explain_failure(const Report& report, const FirstOom& oom, Bytes lower_bound) {
    if (oom.cause != OomCause::Fragmentation || !report.real) {
        return explain_oom(oom, report.capacity, lower_bound);
    }
    const std::uint64_t refusals = report.real->figures.refusals;
    const std::string advice = report.traits.has_segments ? explain_oom(oom, report.capacity, lower_bound)
                                                          : "The pool could not serve it within the capacity, even "
                                                            "after a trim. It grows in large steps, 32 MiB on CUDA.";
    return refusals == 0
               ? advice
               : fmt::format("The driver refused memory {} that the capacity allowed, perhaps because another "
                             "program took it. By the capacity alone: {}",
                             count_of(refusals, "time"), advice);
}

std::string format_amount(Unit unit, std::uint64_t amount) {
    if (unit == Unit::Count) {
        return format_count(amount);
    }
    return unit == Unit::Size ? format_size(Bytes{amount}) : format_duration(Nanos{amount});
}

std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (unit == Unit::Count || format_amount(unit, before) != format_amount(unit, after)) {
        return fmt::format("from {} to {}", format_amount(unit, before), format_amount(unit, after));
    }
    return fmt::format("from {} to {} {}", format_count(before), format_count(after),
                       unit == Unit::Size ? "bytes" : "ns");
}

std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (before == after) {
        return "no change";
    }
    const char sign = after > before ? '+' : '-';
    const std::uint64_t step = std::max(before, after) - std::min(before, after);
    std::string text = sign + format_amount(unit, step);
    if (before > 0 && unit != Unit::Count) {
        const double percent = 100 * static_cast<double>(step) / static_cast<double>(before);
        text += percent < 0.05 ? " (under 0.1%)" : fmt::format(" ({}{:.1f}%)", sign, percent);
    }
    return text;
}

} // namespace allocsim
