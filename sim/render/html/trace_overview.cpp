#include "sim/render/html/trace_overview.hpp"

#include "sim/analysis/history/history_recorder.hpp"
#include "sim/render/html/columns.hpp"

#include <bit>

namespace allocsim {
namespace {

constexpr std::size_t kMostMarks = 5000;
constexpr std::size_t kMostTimes = 100'000;
constexpr std::size_t kBusiestSites = 10;

struct Tally {
    std::uint64_t count = 0;
    Bytes bytes;
    Bytes largest;

    void add(const Tally& other) {
        count += other.count;
        bytes = saturating_add(bytes, other.bytes);
        largest = std::max(largest, other.largest);
    }

    [[nodiscard]] Json json() const { return {{"count", count}, {"bytes", raw(bytes)}, {"largest", raw(largest)}}; }
};

Json marks_json(const Trace& trace, const std::vector<std::size_t>& marks) {
    Json json = Json::array();
    for (std::size_t mark = 0; mark < marks.size(); mark += (marks.size() + kMostMarks - 1) / kMostMarks) {
        json.push_back({{"tick", raw(tick_after(trace.number_in_file(marks[mark])))},
                        {"name", trace.text(trace.events[marks[mark]].name()).substr(0, kLongestName)}});
    }
    return json;
}

/// The time since the first event, at every so many events.
Json clock_json(const Trace& trace) {
    if (trace.times.empty()) {
        return {};
    }
    const std::size_t stride = raw(end_tick(trace)) / kMostTimes + 1;
    std::vector<std::uint64_t> times;
    for (std::size_t event = trace.start_blocks; event < trace.events.size(); ++event) {
        if (trace.number_in_file(event) == times.size() * stride) {
            times.push_back(raw(trace.time(event) - trace.time(trace.start_blocks)));
        }
    }
    return {{"stride", stride}, {"times", stepped_column(times)}};
}

/// Class n has the sizes from 2^(n-1) up to but not including 2^n.
Json sizes_json(const Trace& trace) {
    std::array<Tally, 65> classes{};
    for (const Event& event : trace.events) {
        if (event.op == Op::Alloc) {
            classes.at(static_cast<std::size_t>(std::bit_width(raw(event.size()))))
                .add({1, event.size(), event.size()});
        }
    }
    Json json = Json::array();
    for (const Tally& tally : classes) {
        json.push_back(tally.json());
    }
    return json;
}

std::map<std::string, Tally> tally_sites(const Trace& trace, Origins& origins) {
    std::map<std::string, Tally> sites;
    // Naming a site is slow, and it changes only with the alloc's detail or, for one without a label, at a mark.
    std::vector<Tally*> by_detail(trace.details.size());
    Tally* of_phase = nullptr;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Mark || index == trace.start_blocks) {
            of_phase = nullptr;
        }
        if (event.op == Op::Alloc) {
            Tally*& tally = origins.is_labelled(event) ? by_detail[event.detail] : of_phase;
            if (tally == nullptr) {
                tally = &sites[origins.shared_by(index).site];
            }
            tally->add({1, event.size(), event.size()});
        }
    }
    return sites;
}

Json busiest_sites_json(const std::map<std::string, Tally>& by_name) {
    std::vector<std::pair<std::string, Tally>> sites(by_name.begin(), by_name.end());
    std::ranges::stable_sort(sites, std::greater{}, [](const auto& site) { return site.second.bytes; });
    Json json = Json::array();
    for (const auto& [name, tally] : std::span(sites).first(std::min(sites.size(), kBusiestSites))) {
        json.emplace_back(tally.json())["site"] = name;
    }
    return json;
}

} // namespace

Json trace_overview_json(const Trace& trace) {
    Origins origins(trace);
    const std::map<std::string, Tally> sites = tally_sites(trace, origins);
    return {{"end", raw(end_tick(trace))},
            {"marks", marks_json(trace, origins.marks())},
            {"markCount", origins.marks().size()},
            {"clock", clock_json(trace)},
            {"sizes", sizes_json(trace)},
            {"sites", busiest_sites_json(sites)},
            {"siteCount", sites.size()}};
}

} // namespace allocsim
