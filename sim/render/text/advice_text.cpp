#include "sim/render/text/advice_text.hpp"

#include "sim/analysis/explain/origins.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kMostTips = 3;
/// Less waste than this share of the footprint is not worth a search.
constexpr double kNotableWaste = 0.1;

/// The words for one remedy.
class RemedyWords {
public:
    RemedyWords(const Remedy& remedy, Bytes peak)
        : remedy_(remedy), first_(remedy.origin.value_or(Origin{})), site_(short_site(first_.site)),
          holds_(format_size(remedy.holds)), share_(percent(ratio(remedy.holds, peak))) {}

    [[nodiscard]] Tip tip() const {
        const auto [action, text] = words();
        const std::string saves = format_size(remedy_.saves);
        const bool is_limited = saves != holds_;
        return {kRemedyNames.at(raw(remedy_.kind)), fmt::format("{}, to save up to {}.", action, saves),
                fmt::format("{} That saves up to {}{}.{}", text, saves,
                            is_limited ? ", since another moment then peaks" : "", site_alone()),
                first_.site, remedy_.saves};
    }

private:
    [[nodiscard]] std::string as_at() const { return remedy_.origin ? ", as at " + site_ : ""; }

    [[nodiscard]] std::string site_alone() const {
        const bool differs = remedy_.origin && remedy_.site_saves != remedy_.saves;
        return differs ? fmt::format(" Those of that site alone save {}.", format_size(remedy_.site_saves)) : "";
    }

    [[nodiscard]] std::string holding(std::string_view what, bool names_places = true) const {
        return fmt::format("{} {} of the peak ({}){}.", what, holds_, share_,
                           names_places && remedy_.origin ? ", most at " + origin_text(first_) : "");
    }

    [[nodiscard]] std::pair<std::string, std::string> backward_words() const {
        const std::string facts = holding("The backward pass's temporaries are", false);
        if (!remedy_.twin) {
            return {"use smaller micro-batches, for the backward pass's sake",
                    fmt::format("{} The largest has {}. Split the batch, and accumulate the gradients.", facts,
                                format_size(remedy_.largest_block))};
        }
        return {fmt::format("compute the large result of {} in chunks", short_site(remedy_.twin->site)),
                fmt::format("{} The largest has {}, as has a result of {}. Compute that result and what uses it in "
                            "chunks, or fused.",
                            facts, format_size(remedy_.largest_block), origin_text(*remedy_.twin))};
    }

    [[nodiscard]] std::pair<std::string, std::string> optimizer_words() const {
        const std::string facts = holding("The optimizer's temporaries are");
        if (origin_text(first_).find("_multi_tensor") != std::string::npos) {
            return {"give the optimizer fused=True or foreach=False",
                    facts + " It updates all weights at once: give it fused=True, or foreach=False."};
        }
        return {"make the optimizer update in place" + as_at(), facts + " Update in place, and one weight at a time."};
    }

    /// An action for the short line, and the whole text.
    [[nodiscard]] std::pair<std::string, std::string> words() const {
        switch (remedy_.kind) {
        case Remedy::Kind::Activations:
            if (remedy_.is_checkpointed) {
                return {"offload or checkpoint more activations" + as_at(),
                        holding("Activations are") + " Some are checkpointed already: checkpoint smaller parts, "
                                                     "offload them, or use a smaller batch."};
            }
            return {"checkpoint or offload activations" + as_at(),
                    holding("Activations are") +
                        " Checkpoint the layers that make them, offload them, or use a smaller batch."};
        case Remedy::Kind::NoGrad:
            return {"if no backward pass follows, run under torch.no_grad()",
                    holding("The forward pass keeps its results, which are") +
                        " No backward pass was recorded. If none follows, run it under torch.no_grad()."};
        case Remedy::Kind::OptimizerTemporaries:
            return optimizer_words();
        case Remedy::Kind::BackwardTemporaries:
            return backward_words();
        case Remedy::Kind::Temporaries:
            return {
                fmt::format("compute {} in chunks or in place", site_),
                fmt::format(
                    "{} The largest has {}. Compute them in chunks or in place, or free each before making the next.",
                    holding(fmt::format("The results of {} are", origin_text(first_)), false),
                    format_size(remedy_.largest_block))};
        case Remedy::Kind::StaleGradients:
            return {"call zero_grad before the forward pass", holding("The last step's gradients are", false) +
                                                                  " Call zero_grad just after the optimizer's step."};
        case Remedy::Kind::OptimizerState:
            return {"shard, offload or shrink the optimizer's state",
                    holding("The optimizer's state is") + " Shard or offload it, or use an optimizer with less."};
        case Remedy::Kind::Parameters:
            return {"shard the parameters, or store them in a narrower type",
                    holding("Parameters are") + " Shard them, or store them in a narrower type."};
        case Remedy::Kind::Site:
            break;
        }
        return {fmt::format("shrink the blocks of {}, or free them sooner", site_),
                holding(fmt::format("The blocks of {} are", origin_text(first_)), false) +
                    " Make them smaller, or free them sooner."};
    }

    const Remedy& remedy_;
    Origin first_;
    std::string site_;
    std::string holds_;
    std::string share_;
};

Tip leak_tip(const Program& program) {
    const GrowingSite& site = program.growth.sites.front();
    const auto saving = program.savings.find(site.site);
    return {"leak",
            fmt::format("free what {} keeps, about {} at a time.", short_site(site.site), format_size(site.per_step)),
            fmt::format("What is made at {} piles up: {} in {} steps, about {} at a time. {}",
                        origin_text({site.site, site.via}), format_size(site.total), format_count(program.growth.steps),
                        format_size(site.per_step),
                        site.is_of_forward ? "A result that is kept keeps its whole graph: detach it, or run under "
                                             "torch.no_grad(). If it is a cache, bound it."
                                           : "Drop the references to it, or bound the cache that holds it."),
            site.site, saving != program.savings.end() ? std::optional{saving->second} : std::nullopt};
}

/// Also once it has been converted.
bool is_torch_snapshot(const PreparedTrace& prepared) {
    return prepared.trace().header.start && spec_name(prepared.trace().header.allocator) == "caching";
}

std::optional<Tip> stacks_tip(const PreparedTrace& prepared) {
    Bytes nameless;
    for (const auto& [site, bytes] : prepared.program->peak_sites) {
        nameless = saturating_add(nameless, site == kNoOwnFrame || site == kUnlabelledSite ? bytes : 0_B);
    }
    const Bytes peak = prepared.summary.peak_requested;
    if (!is_torch_snapshot(prepared) || prepared.lacks_history() || nameless <= peak - nameless) {
        return std::nullopt;
    }
    const std::string share = percent(ratio(nameless, peak));
    return Tip{"record-stacks",
               fmt::format("record with stacks=\"python\": {} of the peak names no line of the program.", share),
               fmt::format("{} of the peak ({}) names no line of the program. Record it again with "
                           "torch.cuda.memory._record_memory_history(stacks=\"python\").",
                           format_size(nameless), share)};
}

/// For a recording that cannot say who holds most of its peak.
std::optional<Tip> recording_tip(const PreparedTrace& prepared) {
    const Bytes baseline = prepared.trace().header.baseline;
    const Bytes early = saturating_add(prepared.program->unexplained, baseline);
    const Bytes peak = saturating_add(prepared.summary.peak_requested, baseline);
    if (prepared.trace().header.facts.program) {
        return std::nullopt;
    }
    if (early <= peak - early) {
        return stacks_tip(prepared);
    }
    const Advice* advice = prepared.own ? prepared.own->advice() : nullptr;
    if (advice != nullptr && !advice->how_to_record.empty()) {
        const std::string share = percent(ratio(early, peak));
        return Tip{"record-earlier",
                   fmt::format("profile from the program's start: {} of the peak has no site.", share),
                   fmt::format("{} of the peak ({}) has no site in this file. To see them, {}.", format_size(early),
                               share, advice->how_to_record)};
    }
    const std::string_view how =
        is_torch_snapshot(prepared)
            ? "Call torch.cuda.memory._record_memory_history() before the model is built, and leave max_entries large."
            : "Start the profiler or the recording before the model is built.";
    return Tip{"record-earlier",
               fmt::format("record from before the model is built: {} of the peak is older than this recording.",
                           percent(ratio(early, peak))),
               fmt::format("{} of the peak ({}) was allocated before the recording began, so it has no site. {}",
                           format_size(early), percent(ratio(early, peak)), how)};
}

/// For a failure on a GPU of which others held far more than a context takes.
std::optional<Tip> outside_tip(const Report& report) {
    constexpr Bytes kMostForAContext = 2_GiB;
    const std::optional<Oom>& oom = report.metrics.first_unmet;
    const Bytes outside = oom ? oom->outside.value_or(0_B) : 0_B;
    if (!oom || oom->ceiling || oom->cause == OomCause::Refused ||
        outside <= saturating_add(kMostForAContext, oom->size)) {
        return std::nullopt;
    }
    return Tip{"outside",
               fmt::format("find what holds {} of the GPU outside this allocator; nvidia-smi lists the processes.",
                           format_size(outside)),
               fmt::format("{} of the GPU was held outside this allocator, far more than a context takes. Look for "
                           "other processes, and for libraries with memory of their own.",
                           format_size(outside))};
}

/// For waste that no setting cures.
std::optional<Tip> streams_tip(const Report& report, Bytes waste) {
    const Bytes pending = report.metrics.at_peak.pending;
    if (const Bytes kept = foreign_cache(report); kept > 0_B && kept >= pending) {
        const std::string brief = fmt::format(
            "use fewer streams or pools: {} is cached where only another one can use it.", format_size(kept));
        return Tip{"streams", brief, capitalised(brief), "", kept};
    }
    if (pending <= saturating_sub(waste, pending)) {
        return std::nullopt;
    }
    const std::string brief =
        fmt::format("synchronise the streams sooner: {} is freed, but still in use on one.", format_size(pending));
    return Tip{"streams", brief, capitalised(brief), "", std::min(pending, waste)};
}

/// For a run that fails though its requests would fit, or that wastes much.
std::optional<Tip> allocator_tip(const PreparedTrace& prepared, const Report& report) {
    const Metrics& metrics = report.metrics;
    if (const std::optional<Oom>& oom = metrics.first_unmet) {
        const std::string remedy = brief_remedy(prepared, report, *oom);
        return remedy.empty() ? std::nullopt : std::optional{Tip{"allocator", remedy, capitalised(remedy)}};
    }
    const Bytes waste = saturating_sub(metrics.peak_footprint, metrics.peak_requested);
    if (prepared.trace().header.facts.program && prepared.own && &prepared.own->info() == &report.strategy.info()) {
        return std::nullopt;
    }
    if (ratio(waste, metrics.peak_footprint) < kNotableWaste || prepared.lacks_history() ||
        !report.traits.has_segments) {
        return std::nullopt;
    }
    if (std::optional<Tip> streams = streams_tip(report, waste)) {
        return streams;
    }
    if (report.traits.preallocates) {
        const std::string brief = fmt::format(
            "if other programs need this GPU, run allocsim tune --aim footprint: the allocator takes {} at the start.",
            format_size(metrics.peak_footprint));
        return Tip{"allocator", brief, capitalised(brief), "", waste};
    }
    const Advice* advice = report.strategy.advice();
    // Under a limit of its own, the setting for the smallest GPU may be one that takes all of it at once.
    const std::string command = std::string(advice != nullptr ? "tune" : "compare") +
                                (report.strategy.limit_advice() != nullptr ? " --aim footprint" : "");
    return Tip{"allocator",
               fmt::format("run allocsim {}: the allocator holds {} more than is ever requested.", command,
                           format_size(waste)),
               fmt::format("The allocator holds {} more than is ever requested ({} of the footprint). allocsim {} "
                           "looks for {} that holds less.",
                           format_size(waste), percent(ratio(waste, metrics.peak_footprint)), command,
                           advice != nullptr ? "a setting" : "a strategy"),
               "", waste};
}

} // namespace

std::string short_site(std::string_view site) {
    constexpr std::size_t kLongestSite = 48;
    std::string name;
    for (std::string_view word : split_at(site, ' ')) {
        word.remove_prefix(word.find(':') != std::string_view::npos ? word.find_last_of("/\\") + 1 : 0);
        name.append(name.empty() ? "" : " ").append(word);
    }
    return name.size() > kLongestSite ? in_quotes(name) : printable(name);
}

std::vector<Tip> advice_for(const PreparedTrace& prepared, const Report& report) {
    const Program& program = *prepared.program;
    std::vector<Tip> tips;
    tips.reserve(program.remedies.size());
    for (const Remedy& remedy : program.remedies) {
        tips.push_back(RemedyWords(remedy, prepared.summary.peak_requested).tip());
    }
    const auto put_first = [&](const Tip& tip) { tips.insert(tips.begin(), tip); };
    const std::optional<Tip> allocator = allocator_tip(prepared, report);
    if (allocator && allocator->saves) {
        // On a full GPU, an allocator gives much of that back by itself.
        const double merit =
            static_cast<double>(raw(allocator->saves.value_or(0_B))) / (allocator->kind == "streams" ? 1 : 2);
        tips.insert(tips.begin() + std::ranges::count_if(program.remedies,
                                                         [&](const Remedy& remedy) { return remedy.merit() >= merit; }),
                    *allocator);
    }
    if (const std::optional<Tip> earlier = recording_tip(prepared)) {
        // What is known still helps, if it is much.
        const bool has_better =
            !tips.empty() &&
            ratio(tips.front().saves.value_or(0_B), prepared.summary.peak_requested) >= 2 * kNotableWaste &&
            prepared.trace().header.baseline == 0_B;
        tips.insert(tips.begin() + (has_better ? 1 : 0), *earlier);
    }
    if (allocator && !allocator->saves) {
        put_first(*allocator);
    }
    const Bytes peak = prepared.summary.peak_requested;
    if (program.growth.threatens(peak)) {
        const Tip leak = leak_tip(program);
        std::erase_if(tips, [&](const Tip& tip) { return tip.kind == "site" && tip.site == leak.site; });
        // One that is still small did not cause this failure.
        const bool can_wait = report.metrics.first_unmet && ratio(program.growth.total(), peak) < kNotableWaste / 2;
        tips.insert(tips.begin() + static_cast<std::ptrdiff_t>(can_wait ? std::min(tips.size(), kMostTips - 1) : 0),
                    leak);
    }
    if (const std::optional<Tip> outside = outside_tip(report)) {
        put_first(*outside);
    }

    tips.resize(std::min(tips.size(), kMostTips));
    return tips;
}

} // namespace allocsim
