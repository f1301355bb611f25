#include "sim/render/diff.hpp"

#include "sim/render/escape.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim::diff {
namespace {

constexpr std::size_t kGrownSitesShown = 10;
constexpr std::size_t kShrunkSitesShown = 5;
constexpr std::size_t kPartsShown = 4;
constexpr std::size_t kPinsShown = 3;

/// What both forms show, with its text safe for a terminal.
struct Listing {
    struct Line {
        /// Change, old, new, blocks.
        std::array<std::string, 4> figures;
        std::string name;
        bool is_part = false;
    };

    std::string heading;
    std::vector<Line> lines{};
};

Bytes distance(const Shift& shift) {
    return std::max(shift.before.bytes, shift.after.bytes) - std::min(shift.before.bytes, shift.after.bytes);
}

bool has_grown(const Shift& shift) { return shift.after.bytes > shift.before.bytes; }

Listing::Line line_of(const Shift& shift, std::string name, bool is_part = false) {
    const auto size = [](Bytes bytes) { return bytes == 0_B ? "-" : format_size(bytes); };
    const std::uint64_t before = shift.before.blocks;
    const std::uint64_t after = shift.after.blocks;
    const std::string blocks = (before != after ? format_count(before) + " to " : "") + format_count(after);
    return {{shift.has_changed() ? (has_grown(shift) ? '+' : '-') + format_size(distance(shift)) : "",
             size(shift.before.bytes), size(shift.after.bytes), before == 0 && after == 0 ? "" : blocks},
            std::move(name),
            is_part};
}

std::string site_note(const SiteShift& site) {
    if (site.old_name.empty() || site.is_gone) {
        return site.is_gone ? " [gone]" : " [new]";
    }
    return site.moved_from > 0 ? fmt::format(" [was line {}]", site.moved_from) : "";
}

void add_site(Listing& listing, const SiteShift& site) {
    std::vector<Shift> parts;
    std::ranges::copy_if(site.parts, std::back_inserter(parts), &Shift::has_changed);
    const bool is_one_part =
        parts.size() == 1 && parts[0].before == site.whole.before && parts[0].after == site.whole.after;
    listing.lines.push_back(line_of(site.whole, printable(site.whole.name) + site_note(site) +
                                                    (is_one_part ? ", via " + printable(parts[0].name) : "")));
    std::ranges::stable_sort(parts, std::greater{}, distance);
    parts.resize(is_one_part ? 0 : std::min(parts.size(), kPartsShown));
    for (const Shift& part : parts) {
        listing.lines.push_back(line_of(part, printable(part.name), true));
    }
}

Listing sites_listing(const PeakDiff& diff, bool grown) {
    std::vector<const SiteShift*> sites;
    for (const SiteShift& site : diff.sites) {
        if (site.whole.has_changed() && has_grown(site.whole) == grown) {
            sites.push_back(&site);
        }
    }
    std::ranges::stable_sort(sites, std::greater{}, [](const SiteShift* site) { return distance(site->whole); });
    const std::size_t shown = std::min(sites.size(), grown ? kGrownSitesShown : kShrunkSitesShown);
    Listing listing{grown ? "What grew" : "What shrank"};
    for (const SiteShift* site : std::span(sites).first(shown)) {
        add_site(listing, *site);
    }
    Shift rest;
    for (const SiteShift* site : std::span(sites).subspan(shown)) {
        rest.before += site->whole.before;
        rest.after += site->whole.after;
    }
    if (shown < sites.size()) {
        listing.lines.push_back(line_of(rest, count_of(sites.size() - shown, "other site")));
    }
    return listing;
}

std::vector<Listing> listings(const PeakDiff& diff) {
    std::vector<Listing> all{{"The footprint"}, sites_listing(diff, true), sites_listing(diff, false)};
    if (diff.before.metrics && diff.after.metrics) {
        for (const BreakdownPart& part : kBreakdownParts) {
            const Shift shift{
                "", {diff.before.metrics->at_peak.*part.bytes}, {diff.after.metrics->at_peak.*part.bytes}};
            all[0].lines.push_back(line_of(shift, fmt::format("{}: {}", part.name, part.meaning)));
        }
    }
    std::erase_if(all, [](const Listing& listing) { return listing.lines.empty(); });
    return all;
}

std::string movement(std::string_view what, Bytes before, Bytes after) {
    if (before == after) {
        return fmt::format("{} is {} in both.", what, format_size(after));
    }
    constexpr Unit kSize = Unit::Size;
    return fmt::format("{} {} {}: {}.", what, after > before ? "grew" : "shrank",
                       format_move(kSize, raw(before), raw(after)), format_step(kSize, raw(before), raw(after)));
}

std::vector<std::string> opening(const PeakDiff& diff, std::string_view old_name, std::string_view new_name) {
    const auto& [strategy, before, after, sites, gpus] = diff;
    const std::string where = gpus.size() > 1 ? " on " + printable(gpus.front().device) : "";
    std::vector<std::string> lines;
    if (strategy && before.metrics && after.metrics) {
        lines.push_back(movement("The peak footprint under " + printable(strategy->as_written()) + where,
                                 before.metrics->peak_footprint, after.metrics->peak_footprint));
        if (before.metrics->failed_requests() > 0 || after.metrics->failed_requests() > 0) {
            lines.push_back(fmt::format("Failed requests, which are in no figure here: {} before, and {} now.",
                                        format_count(before.metrics->failed_requests()),
                                        format_count(after.metrics->failed_requests())));
        }
    } else {
        lines.push_back(movement("The peak of requested memory" + where, before.held.bytes, after.held.bytes));
    }
    lines.push_back(
        fmt::format("It is at event {} of {}, and at event {} of {}.", before.event, old_name, after.event, new_name));
    if (const std::string note = upper_note(after.inclusive_upper ? after.inclusive_upper : before.inclusive_upper);
        !note.empty()) {
        lines.emplace_back(trim(note));
    }
    if (before.baseline != after.baseline) {
        lines.push_back(
            movement("Apart from that, what was live before the recording", before.baseline, after.baseline));
    }
    if (std::ranges::none_of(sites, &Shift::has_changed, &SiteShift::whole)) {
        lines.emplace_back("Every site holds the same at both peaks.");
        if (!strategy) {
            lines.emplace_back("To compare what an allocator wastes, name it with -s.");
        }
    }
    if (before.metrics && after.metrics && after.metrics->at_peak.stranded > before.metrics->at_peak.stranded) {
        for (const Pin& pin : std::span(after.pins).first(std::min(after.pins.size(), kPinsShown))) {
            lines.push_back(fmt::format("Now {} is stranded by {} in {} ({}).", format_size(pin.pinned),
                                        format_size(pin.size), count_of(pin.blocks, "block"), origin_text(pin.origin)));
        }
    }
    for (const GpuShift& gpu : std::span(gpus).subspan(1)) {
        lines.push_back(movement("That of " + printable(gpu.device), gpu.before, gpu.after));
    }
    if (gpus.size() > 1) {
        lines.push_back("The sites are those of " + printable(gpus.front().device) + "; --device chooses another.");
    }
    return lines;
}

} // namespace

std::string diff_text(const PeakDiff& diff, std::string_view old_name, std::string_view new_name, Paint paint) {
    std::string text;
    for (const std::string& line : opening(diff, old_name, new_name)) {
        text += paint(text.empty() ? Tone::Strong : Tone::Plain, line) + '\n';
    }
    for (const Listing& listing : listings(diff)) {
        Table table(">>>><", 2);
        table.add({"change", "old", "new", listing.lines[0].figures[3].empty() ? "" : "blocks"}, Tone::Faint);
        for (const auto& [figures, name, is_part] : listing.lines) {
            table.add({figures[0], figures[1], figures[2], figures[3], (is_part ? "  " : "") + name},
                      is_part ? Tone::Faint : Tone::Plain);
        }
        text += fmt::format("\n{}:\n{}", listing.heading, table.render(paint));
    }
    return text;
}

std::string diff_markdown(const PeakDiff& diff, std::string_view old_name, std::string_view new_name) {
    std::string text;
    for (const std::string& line : opening(diff, old_name, new_name)) {
        text += markdown_text(line) + '\n';
    }
    for (const Listing& listing : listings(diff)) {
        text += fmt::format("\n| Change | Old | New | Blocks | {} |\n|--:|--:|--:|--:|---|\n", listing.heading);
        for (const auto& [figures, name, is_part] : listing.lines) {
            text += fmt::format("| {} | {} | {} | {} | {}{} |\n", figures[0], figures[1], figures[2], figures[3],
                                is_part ? "&emsp;" : "", markdown_text(name));
        }
    }
    return text;
}

} // namespace allocsim::diff
