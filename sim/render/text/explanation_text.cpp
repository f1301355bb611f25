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

std::string breakdown_table(const Breakdown& breakdown, Paint paint) {
    Table table("<>><", 2);
    for (const BreakdownPart& part : kBreakdownParts) {
        const Bytes bytes = breakdown.*part.bytes;
        table.add({std::string(part.name), format_size(bytes), percent(ratio(bytes, breakdown.total)),
                   std::string(part.meaning)},
                  bytes == 0_B ? Tone::Faint : Tone::Plain);
    }
    return table.render(paint);
}

std::string life_text(const Trace& trace, const Pin& pin) {
    return fmt::format("{}id {}, live from {} to {}", pin.blocks > 1 ? "most by " : "", shown_id(trace, pin.worst),
                       pin.allocated_at ? fmt::format("event {}", *pin.allocated_at) : "before the recording",
                       pin.freed_at ? fmt::format("event {}", *pin.freed_at) : "the end");
}

std::string pins_text(const Trace& trace, const HeapExplanation& heap, Bytes stranded, Paint paint) {
    Table table("><<", 2);
    for (const Pin& pin : heap.pins) {
        if (ratio(pin.pinned, stranded) >= kLeastShare) {
            table.add({format_size(pin.pinned),
                       fmt::format("by {} in {}", format_size(pin.size), count_of(pin.blocks, "block")),
                       origin_text(pin.origin)});
            table.add({"", "", "  " + life_text(trace, pin)}, Tone::Faint);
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

} // namespace

std::string origin_text(const Origin& origin) {
    return printable(origin.via.empty() ? origin.site : fmt::format("{}: {}", origin.site, origin.via));
}

std::string sites_text(const HeapExplanation& heap, Bytes requested, Paint paint) {
    Table table(">>><", 2);
    const auto row = [&](const Share& share, const std::string& name) {
        return std::vector{format_size(share.bytes), percent(ratio(share.bytes, requested)),
                           count_of(share.blocks, "block"), name};
    };
    const auto shown = std::span(heap.sites).first(std::min(heap.sites.size(), kSitesShown));
    Bytes rest = requested;
    for (const auto& [whole, parts] : shown) {
        rest = saturating_sub(rest, whole.bytes);
        const bool is_one_part = parts.size() == 1 && parts[0].blocks == whole.blocks;
        table.add(row(whole, origin_text({whole.name, is_one_part ? parts[0].name : ""})));
        for (const Share& part : parts) {
            if (!is_one_part && ratio(part.bytes, requested) >= kLeastShare) {
                table.add(row(part, "  " + printable(part.name)), Tone::Faint);
            }
        }
    }
    if (heap.site_count > shown.size()) {
        table.add({format_size(rest), percent(ratio(rest, requested)), "",
                   count_of(heap.site_count - shown.size(), "other site")},
                  Tone::Faint);
    }
    return shown.empty() ? "" : "The largest live allocations, by where they were made:\n" + table.render(paint);
}

std::string heap_text(const Trace& trace, const Breakdown& breakdown, const HeapExplanation& heap, Paint paint) {
    return breakdown_table(breakdown, paint) + sites_text(heap, breakdown.requested, paint) +
           owners_text(trace, heap, paint) + pins_text(trace, heap, breakdown.stranded, paint);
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
