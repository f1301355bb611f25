#include "sim/studies/diff/census.hpp"

#include "sim/analysis/explain/heap.hpp"
#include "sim/analysis/explain/origins.hpp"
#include "sim/analysis/run_analysis.hpp"
#include "sim/engine/devices/capacity.hpp"

namespace allocsim::diff {
namespace {

/// By BlockId, whether the block is live when most is requested.
std::vector<bool> live_at_own_peak(const Trace& trace, const TraceSummary& summary, Peak& peak) {
    peak.event = summary.peak_event;
    std::vector<bool> is_live(trace.name_kinds.size());
    std::vector<std::pair<std::size_t, Bytes>> in_slot(trace.slot_count);
    Uint128 requested = 0;
    std::size_t block = 0;
    for (const Event& event : trace.events) {
        if (event.op == Op::Free) {
            is_live[in_slot[raw(event.slot())].first] = false;
            requested -= raw(in_slot[raw(event.slot())].second);
        } else if (event.op == Op::Alloc) {
            const bool is_peak = Bytes{saturate(requested + raw(event.size()))} == summary.peak_requested;
            is_live[block] = is_peak || !event.failed();
            if (is_peak) {
                break;
            }
            if (!event.failed()) {
                in_slot[raw(event.slot())] = {block, event.size()};
                requested += raw(event.size());
            }
            ++block;
        }
    }
    return is_live;
}

std::vector<bool> live_at_footprint_peak(const Trace& trace, const Conditions& conditions, Peak& peak) {
    ModelDevice device({.capacity = usable_capacity(trace.header, conditions.capacity)});
    RunAnalysis analysis(trace, Verify::No);
    run_engine(trace, conditions.strategy, device, {}, std::array<RunObserver*, 1>{&analysis});
    peak.event = peak.metrics.emplace(analysis.metrics()).peak_event;
    HeapPicture picture = analysis.peak_picture();
    std::vector<bool> is_live(trace.name_kinds.size());
    for (const GrantedBlock& block : picture.live) {
        is_live[raw(block.id)] = true;
    }
    Origins origins(trace);
    peak.pins = explain_heap(trace, origins, std::move(picture), analysis.run_start().traits).pins;
    return is_live;
}

class SiteFinder {
public:
    explicit SiteFinder(const Trace& trace) : trace_(trace), origins_(trace), by_detail_(trace.details.size()) {}

    void count(std::size_t position, bool is_live) {
        const Event& alloc = trace_.events[position];
        const bool is_labelled = origins_.is_labelled(alloc);
        Site*& site = is_labelled ? by_detail_[alloc.detail] : of_phase_;
        if (site == nullptr) {
            site = &find(position);
        }
        site->ever += {alloc.size(), 1};
        if (is_live) {
            site->at_peak += {alloc.size(), 1};
            site->parts[origins_.of(position).via] += {alloc.size(), 1};
        }
    }

    void end_phase() { of_phase_ = nullptr; }

    std::vector<Site> sites() && {
        std::vector<Site> sites;
        sites.reserve(by_name_.size());
        for (auto& [name, site] : by_name_) {
            std::ranges::sort(site.vias);
            site.vias.erase(std::ranges::unique(site.vias).begin(), site.vias.end());
            sites.push_back(std::move(site));
        }
        return sites;
    }

private:
    Site& find(std::size_t position) {
        const Origin origin = origins_.shared_by(position);
        const auto [entry, is_new] = by_name_.try_emplace(origin.site);
        Site& site = entry->second;
        if (is_new) {
            site.name = origin.site;
            describe(site, trace_.events[position]);
        }
        if (!origin.via.empty()) {
            site.vias.push_back(via_key(origin.via));
        }
        return site;
    }

    void describe(Site& site, const Event& alloc) const {
        const std::string tag = origins_.tag_of(alloc);
        const std::string lead = tag + ", at ";
        const bool has_both = !tag.empty() && site.name.starts_with(lead);
        site.place = Place::of(std::string_view(site.name).substr(has_both ? lead.size() : 0));
        if (has_both) {
            site.tag = tag;
        } else if (site.name == tag && site.place.line == 0) {
            site.tag = tag;
            site.place = {};
        }
    }

    const Trace& trace_;
    Origins origins_;
    std::map<std::string, Site> by_name_;
    std::vector<Site*> by_detail_;
    /// Of the allocs with no stack or tag, until the next mark.
    Site* of_phase_ = nullptr;
};

} // namespace

Census take_census(const PreparedTrace& prepared, const std::optional<Conditions>& conditions) {
    const Trace& trace = prepared.trace();
    Peak peak{.baseline = trace.header.baseline};
    const std::vector<bool> is_live =
        conditions ? live_at_footprint_peak(trace, *conditions, peak) : live_at_own_peak(trace, prepared.summary, peak);
    SiteFinder finder(trace);
    std::size_t block = 0;
    for (std::size_t position = 0; position < trace.events.size(); ++position) {
        const Op op = trace.events[position].op;
        if (op == Op::Mark || position == trace.start_blocks) {
            finder.end_phase();
        }
        if (op == Op::Alloc) {
            finder.count(position, is_live[block++]);
        }
    }
    Census census{peak, std::move(finder).sites()};
    for (const Site& site : census.sites) {
        census.peak.held += site.at_peak;
    }
    return census;
}

std::string via_key(std::string_view via) {
    const Place place = Place::of(via);
    return place.file + place.rest;
}

} // namespace allocsim::diff
