#include "sim/render/text/explanation_text.hpp"

#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kSitesShown = 5;
/// A part or a pin below this share of its whole is not worth a line.
constexpr double kLeastShare = 0.01;
constexpr double kLeastBriefPart = 0.15;

std::string breakdown_table(const Breakdown& breakdown, Paint paint) {
    Table table("<>><", 2);
    for (const BreakdownPart& part : kBreakdownParts) {
        const Bytes bytes = breakdown.*part.bytes;
        if (bytes > 0_B) {
            table.add({std::string(part.name), format_size(bytes), percent(ratio(bytes, breakdown.total)),
                       std::string(part.meaning)});
        }
    }
    return table.render(paint);
}

std::string life_text(const Trace& trace, const Pin& pin) {
    return fmt::format("{}id {}, live from {} to {}", pin.blocks > 1 ? "most by " : "", shown_id(trace, pin.worst),
                       pin.allocated_at ? fmt::format("event {}", *pin.allocated_at) : "before the recording",
                       pin.freed_at ? fmt::format("event {}", *pin.freed_at) : "the end");
}

std::string pins_text(const Trace& trace, const HeapExplanation& heap, const Breakdown& breakdown, Paint paint,
                      Detail detail) {
    constexpr std::size_t kBriefPins = 2;
    constexpr double kLeastBriefShare = 0.05;
    Table table("><<", 2);
    for (const Pin& pin : std::span(heap.pins).first(
             std::min(heap.pins.size(), detail == Detail::All ? heap.pins.size() : kBriefPins))) {
        if (detail == Detail::All ? ratio(pin.pinned, breakdown.stranded) >= kLeastShare
                                  : ratio(pin.pinned, breakdown.total) >= kLeastBriefShare) {
            table.add({format_size(pin.pinned),
                       fmt::format("by {} in {}", format_size(pin.size), count_of(pin.blocks, "block")),
                       origin_text(pin.origin)});
            if (detail == Detail::All) {
                table.add({"", "", "  " + life_text(trace, pin)}, Tone::Faint);
            }
        }
    }

    const std::string rows = table.render(paint);
    return rows.empty() ? "" : "Stranded memory, by the smaller and longer-lived blocks that pin it:\n" + rows;
}

/// Only where it matters: one stream of the default pool can use all that is free.
std::string owners_text(const Trace& trace, const HeapExplanation& heap, Paint paint) {
    Table table("><", 2);
    std::size_t count = 0;
    Bytes rest;
    for (const OwnerShare& share : heap.owners) {
        if (heap.owners.size() > 1 && share.owner && share.free() > 0_B) {
            if (++count <= kSitesShown) {
                table.add({format_size(share.free()), owner_text(trace, *share.owner)});
            } else {
                rest += share.free();
            }
        }
    }
    if (count > kSitesShown) {
        table.add({format_size(rest), count_of(count - kSitesShown, "other")}, Tone::Faint);
    }
    return count == 0 ? "" : "Free memory, by the stream and pool that alone can use it:\n" + table.render(paint);
}

std::string categories_text(const CategoryBytes& bytes, Bytes requested) {
    std::array order = kCategories;
    std::ranges::stable_sort(order, std::greater{}, [&](Category category) { return bytes[category]; });
    constexpr std::size_t kOnALine = 3;
    std::string text;
    for (std::size_t at = 0; at < order.size() && bytes[order.at(at)] > 0_B; ++at) {
        const Bytes held = bytes[order.at(at)];
        text += fmt::format("{}{}{} {} ({})", at == 0 ? "" : ",", at % kOnALine == 0 ? "\n  " : " ",
                            category_text(order.at(at)), format_size(held), percent(ratio(held, requested)));
    }
    return text.empty() ? "" : "What is requested, by kind:" + text + '\n';
}

/// A stack that ends as the one before it does is shown only up to there.
std::string callers_text(const SiteShare& site, Paint paint) {
    std::string text;
    std::span<const std::string> previous;
    for (const CallerShare& caller : site.callers) {
        const auto shared = static_cast<std::size_t>(
            std::ranges::mismatch(caller.stack.rbegin(), caller.stack.rend(), previous.rbegin(), previous.rend()).in1 -
            caller.stack.rbegin());
        text += fmt::format("    {} in {}\n", format_size(caller.bytes), count_of(caller.blocks, "block"));
        for (const std::string& frame : std::span(caller.stack).first(caller.stack.size() - shared)) {
            text += "      " + paint(Tone::Faint, printable(frame)) + '\n';
        }
        text += shared > 0 ? "      " +
                                 paint(Tone::Faint, printable(caller.stack[caller.stack.size() - shared]) +
                                                        (shared > 1 ? ", and on as above" : "")) +
                                 '\n'
                           : "";
        previous = caller.stack;
    }
    if (site.caller_count > site.callers.size()) {
        text += fmt::format("    and {}\n", count_of(site.caller_count - site.callers.size(), "smaller stack"));
    }
    return text.empty() ? "" : fmt::format("  {}\n{}", printable(site.whole.name), text);
}

void add_site_rows(Table& table, const SiteShare& site, Bytes requested, Detail detail) {
    const auto row = [&](const Share& share, const std::string& saves, const std::string& name) {
        return std::vector{format_size(share.bytes), percent(ratio(share.bytes, requested)),
                           count_of(share.blocks, "block"), saves, name};
    };
    const Share& whole = site.whole;
    const bool is_one_part = site.parts.size() == 1 && site.parts[0].blocks == whole.blocks;
    table.add(row(whole, "saves " + format_size(site.saves),
                  origin_text({whole.name, is_one_part ? site.parts[0].name : ""})));
    for (const Share& part : site.parts) {
        // In brief, only a site that holds much is split.
        if (!is_one_part && ratio(part.bytes, requested) >= (detail == Detail::All ? kLeastShare : kLeastBriefPart)) {
            table.add(row(part, "", "  " + printable(part.name)), Tone::Faint);
        }
    }
}

} // namespace

std::string_view category_text(Category category) {
    return category == Category::Optimizer ? "optimizer state" : category_name(category);
}

std::string origin_text(const Origin& origin) {
    return printable(origin.via.empty() ? origin.site : fmt::format("{}: {}", origin.site, origin.via));
}

std::string sites_text(const HeapExplanation& heap, Bytes requested, Paint paint, Detail detail) {
    const bool is_all = detail == Detail::All;
    Table table(">>>><", 2);
    std::size_t shown = 0;
    std::string callers;
    Bytes rest = requested;
    for (const SiteShare& site : heap.sites) {
        const Share& whole = site.whole;
        if (!is_all && (shown == kSitesShown || (shown > 0 && ratio(whole.bytes, requested) < kLeastShare))) {
            break;
        }
        ++shown;
        rest = saturating_sub(rest, whole.bytes);
        add_site_rows(table, site, requested, detail);
        callers += is_all ? callers_text(site, paint) : "";
    }
    if (heap.site_count > shown && (is_all || ratio(rest, requested) >= kLeastShare)) {
        table.add({format_size(rest), percent(ratio(rest, requested)), "", "",
                   count_of(heap.site_count - shown, "other site")},
                  Tone::Faint);
    }
    return (heap.categories ? categories_text(*heap.categories, requested) : "") +
           (shown == 0
                ? ""
                : "The largest sites, and how far the trace's peak would fall without each:\n" + table.render(paint)) +
           (callers.empty() ? "" : "Their callers, innermost first:\n" + callers);
}

std::string heap_text(const Trace& trace, const Breakdown& breakdown, const HeapExplanation& heap, Paint paint,
                      Detail detail) {
    return breakdown_table(breakdown, paint) + sites_text(heap, breakdown.requested, paint, detail) +
           owners_text(trace, heap, paint) + pins_text(trace, heap, breakdown, paint, detail);
}

std::string growth_text(const Growth& growth, Paint paint) {
    if (growth.sites.empty()) {
        return "";
    }
    Table table("><<", 2);
    for (const GrowingSite& site : growth.sites) {
        table.add({"+" + format_size(site.total),
                   fmt::format("in {} of about {}", count_of(site.rises, "rise"), format_size(site.per_step)),
                   origin_text({site.site, site.via})});
    }
    return fmt::format("\n{}\n{}The {} steps are told by {} {}.\n",
                       paint(Tone::Bad, "Live memory grows from step to step, as a leak or a cache does:"),
                       table.render(paint), format_count(growth.steps),
                       growth.is_by_marks ? "the marks" : "an allocation that recurs, at",
                       growth.is_by_marks ? in_quotes(growth.steps_by) : printable(growth.steps_by));
}

std::string violation_text(const Trace& trace, const Violation& violation) {
    const std::string id = shown_id(trace, violation.block);
    const std::string other = violation.other ? shown_id(trace, *violation.other) : "";
    switch (violation.kind) {
    case ViolationKind::Overlap:
        return fmt::format("id {} got bytes of id {}, which is live", id, other);
    case ViolationKind::Hazard:
        return fmt::format("id {} got bytes of id {}, which another queue may still be using", id, other);
    case ViolationKind::Misaligned:
        return fmt::format("id {} is not at a multiple of its alignment", id);
    case ViolationKind::TooShort:
        return fmt::format("id {} got fewer bytes than it asked for", id);
    case ViolationKind::OutOfBounds:
        break;
    }
    return fmt::format("id {} lies outside the memory that the strategy holds", id);
}

} // namespace allocsim
