#include "sim/studies/diff/diff.hpp"

#include "sim/analysis/explain/origins.hpp"
#include "sim/studies/diff/pairing.hpp"

namespace allocsim::diff {
namespace {

bool grows_more(const Shift& a, const Shift& b) {
    const Uint128 of_a = Uint128{raw(a.after.bytes)} + raw(b.before.bytes);
    const Uint128 of_b = Uint128{raw(b.after.bytes)} + raw(a.before.bytes);
    return of_a != of_b ? of_a > of_b : a.name < b.name;
}

void add_parts(std::map<std::string, Shift>& parts, const Site& site, Holding Shift::* side) {
    for (const auto& [via, holding] : site.parts) {
        if (!via.empty()) {
            const std::string key = via_key(via);
            Shift& part = parts[key];
            // Several lines of one function go by the function.
            part.name = (part.*side).blocks == 0 ? via : key;
            part.*side += holding;
        }
    }
}

/// Of one pair, or of several that count as one.
SiteShift shift_of(std::span<const SitePair> pairs, const std::string& name) {
    SiteShift shift{{name}};
    shift.is_gone = true;
    std::map<std::string, Shift> parts;
    for (const auto& [before, after] : pairs) {
        if (before != nullptr) {
            shift.old_name = pairs.size() == 1 ? before->name : name;
            shift.whole.before += before->at_peak;
            add_parts(parts, *before, &Shift::before);
        }
        if (after != nullptr) {
            shift.is_gone = false;
            shift.whole.after += after->at_peak;
            add_parts(parts, *after, &Shift::after);
        }
        if (before != nullptr && after != nullptr && before->place.line != after->place.line) {
            shift.moved_from = before->place.line;
        }
    }
    for (auto& [key, part] : parts) {
        shift.parts.push_back(std::move(part));
    }
    std::ranges::sort(shift.parts, grows_more);
    return shift;
}

const Site& newest(const SitePair& pair) { return pair.after != nullptr ? *pair.after : *pair.before; }

/// Unpaired sites whose tags differ only in their numbers, such as the ids of requests.
void add_family(std::vector<SiteShift>& shifts, std::span<const SitePair> family) {
    const auto is_new = [](const SitePair& pair) { return pair.before == nullptr; };
    if (std::ranges::all_of(family, is_new) || std::ranges::none_of(family, is_new)) {
        for (const SitePair& pair : family) {
            shifts.push_back(shift_of({&pair, 1}, newest(pair).name));
        }
        return;
    }
    const Site& example = *std::ranges::find_if(family, is_new)->after;
    shifts.push_back(shift_of(family, mark_family(example.tag) + example.name.substr(example.tag.size())));
}

PeakDiff compare_peaks(const Census& before, const Census& after, std::optional<StrategyChoice> strategy) {
    PeakDiff diff{std::move(strategy), before.peak, after.peak};
    std::map<std::array<std::string, 3>, std::vector<SitePair>> families;
    for (const SitePair& pair : pair_sites(before.sites, after.sites)) {
        const Site& site = newest(pair);
        const std::string family = mark_family(site.tag);
        if ((pair.before == nullptr || pair.after == nullptr) && family != site.tag) {
            families[{family, site.place.file, site.place.rest}].push_back(pair);
        } else {
            diff.sites.push_back(shift_of({&pair, 1}, site.name));
        }
    }
    for (const auto& [key, family] : families) {
        add_family(diff.sites, family);
    }
    std::erase_if(diff.sites,
                  [](const SiteShift& site) { return site.whole.before.blocks == 0 && site.whole.after.blocks == 0; });
    std::ranges::stable_sort(diff.sites, grows_more, &SiteShift::whole);
    return diff;
}

using Censuses = std::map<std::string, Census>;

/// By device. So only one recording is held at a time.
Censuses censuses_of(const TraceSource& source, const std::optional<Conditions>& conditions, const Listener& listener) {
    Censuses censuses;
    for (LoadedTrace& loaded : source.load_every_gpu(listener)) {
        const PreparedTrace prepared(std::move(loaded), {}, listener);
        censuses[prepared.trace().header.device] =
            at_place(source.name(), [&] { return take_census(prepared, conditions); });
    }
    return censuses;
}

Bytes height_of(const Census& census) {
    return census.peak.metrics ? census.peak.metrics->peak_footprint : census.peak.held.bytes;
}

} // namespace

PeakDiff study(const DiffRequest& request, const Listener& listener) {
    const std::optional<Conditions>& conditions = request.conditions;
    Censuses before = censuses_of(request.before, conditions, listener);
    Censuses after = censuses_of(request.after, conditions, listener);
    // A lone device stands for another lone one, whatever its name.
    if (before.size() == 1 && after.size() == 1) {
        auto only = before.extract(before.begin());
        only.key() = after.begin()->first;
        before.insert(std::move(only));
    }
    const Census nothing{{.metrics = conditions ? std::optional{Metrics{}} : std::nullopt}, {}};
    for (const auto& [device, census] : after) {
        before.try_emplace(device, nothing);
    }
    std::vector<GpuShift> gpus;
    gpus.reserve(before.size());
    for (const auto& [device, census] : before) {
        gpus.push_back({device, height_of(census), height_of(after.try_emplace(device, nothing).first->second)});
    }
    std::ranges::sort(gpus, grows_more,
                      [](const GpuShift& gpu) { return Shift{gpu.device, {gpu.before}, {gpu.after}}; });
    PeakDiff diff = compare_peaks(before.at(gpus.front().device), after.at(gpus.front().device),
                                  conditions ? std::optional{conditions->strategy} : std::nullopt);
    diff.gpus = std::move(gpus);
    return diff;
}

} // namespace allocsim::diff
