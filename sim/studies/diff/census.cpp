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

Site site_named(const std::string& name, const std::string& tag) {
    const std::string lead = tag + ", at ";
    if (!tag.empty() && name.starts_with(lead)) {
        return {name, tag, Place::of(std::string_view(name).substr(lead.size()))};
    }
    const Place place = Place::of(name);
    return name == tag && place.line == 0 ? Site{name, tag} : Site{name, "", place};
}

std::map<std::string, Site> sites_by_name(const Trace& trace, const std::vector<bool>& is_live) {
    Origins origins(trace);
    std::map<std::string, Site> sites;
    const auto find = [&](std::size_t position) -> Site& {
        const Origin origin = origins.shared_by(position);
        const auto [entry, is_new] = sites.try_emplace(origin.site);
        if (is_new) {
            entry->second = site_named(origin.site, origins.tag_of(trace.events[position]));
        }
        if (!origin.via.empty()) {
            entry->second.vias.insert(via_key(origin.via));
        }
        return entry->second;
    };
    std::size_t block = 0;
    origins.for_each_alloc<Site>(find, [&](Site& site, std::size_t position) {
        const Holding alloc{trace.events[position].size(), 1};
        site.ever += alloc;
        if (is_live[block++]) {
            site.at_peak += alloc;
            site.parts[origins.of(position).via] += alloc;
        }
    });
    return sites;
}

} // namespace

Census take_census(const PreparedTrace& prepared, const std::optional<Conditions>& conditions) {
    const Trace& trace = prepared.trace();
    Peak peak{.baseline = trace.header.baseline, .inclusive_upper = trace.header.inclusive_upper};
    const std::vector<bool> is_live =
        conditions ? live_at_footprint_peak(trace, *conditions, peak) : live_at_own_peak(trace, prepared.summary, peak);
    Census census{peak, {}};
    for (auto& [name, site] : sites_by_name(trace, is_live)) {
        census.peak.held += site.at_peak;
        census.sites.push_back(std::move(site));
    }
    return census;
}

std::string via_key(std::string_view via) {
    const Place place = Place::of(via);
    return place.file + place.rest;
}

} // namespace allocsim::diff
