#include "sim/render/text/compiled_text.hpp"

#include "sim/render/text/table.hpp"
#include "sim/studies/shared/fixed_offsets.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {

std::string layout_text(const PreparedTrace& prepared, const Report& report) {
    const std::optional<ProgramFacts>& program = prepared.trace().header.facts.program;
    if (!program || report.strategy.info().name != kCompiledLayoutName) {
        return "";
    }
    const Bytes excess = saturating_sub(program->heap_size, prepared.summary.peak_requested);
    return fmt::format("The temporaries of {}, at XLA's own offsets. {}", printable(program->name),
                       excess == 0_B ? "No layout is smaller."
                                     : fmt::format("No layout could save more than {} ({:.2f}%); allocsim plan looks "
                                                   "for the best.",
                                                   format_size(excess), 100 * ratio(excess, program->heap_size)));
}

std::string contents_text(const Trace& trace, const Report& report, Paint paint) {
    constexpr double kLargeSite = 0.1;
    constexpr std::size_t kPartsShown = 5;
    std::vector<std::string> tags;
    if (const std::optional<Oom>& oom = report.metrics.first_unmet;
        oom && report.explanation.ooms.contains(oom->block)) {
        tags.push_back(report.explanation.ooms.at(oom->block).request.site);
    }
    for (const SiteShare& site : report.explanation.peak.sites) {
        if (ratio(site.whole.bytes, report.metrics.at_peak.requested) >= kLargeSite) {
            tags.push_back(site.whole.name);
        }
    }
    const std::vector<BlockContents>& all = trace.header.facts.contents;
    const auto tag = std::ranges::find_first_of(tags, all, {}, {}, &BlockContents::tag);
    if (tag == tags.end()) {
        return "";
    }
    const BlockContents& contents = *std::ranges::find(all, *tag, &BlockContents::tag);
    Table table(">><", 2);
    for (const BlockPart& part : std::span(contents.parts).first(std::min(contents.parts.size(), kPartsShown))) {
        table.add({format_size(part.bytes), count_of(part.buffers, "buffer"), printable(part.name)});
    }
    return fmt::format("\n{}\n{}{}\n",
                       paint(Tone::Strong, fmt::format("The {} are one block. At that program's peak it holds:",
                                                       printable(contents.tag))),
                       table.render(paint),
                       paint(Tone::Faint, fmt::format("--device {} on the profile replays the program itself.",
                                                      printable(contents.device))));
}

} // namespace allocsim
