#include "sim/render/html/trace_overview.hpp"

#include "sim/analysis/history/history_recorder.hpp"
#include "sim/render/html/columns.hpp"

#include <bit>

namespace allocsim {
namespace {

constexpr std::size_t kMostMarks = 5000;
constexpr std::size_t kMostTimes = 100'000;
constexpr std::size_t kBusiestSites = 10;

Json tally_json(const Share& share) {
    return {{"count", share.blocks}, {"bytes", raw(share.bytes)}, {"largest", raw(share.largest_block)}};
}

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
    std::array<Share, 65> classes{};
    for (const Event& event : trace.events) {
        if (event.op == Op::Alloc) {
            classes.at(static_cast<std::size_t>(std::bit_width(raw(event.size())))).add(event.size());
        }
    }
    Json json = Json::array();
    for (const Share& tally : classes) {
        json.push_back(tally_json(tally));
    }
    return json;
}

Json busiest_sites_json(const std::map<std::string, Share>& by_name) {
    std::vector<std::pair<std::string, Share>> sites(by_name.begin(), by_name.end());
    std::ranges::stable_sort(sites, std::greater{}, [](const auto& site) { return site.second.bytes; });
    Json json = Json::array();
    for (const auto& [name, tally] : std::span(sites).first(std::min(sites.size(), kBusiestSites))) {
        json.emplace_back(tally_json(tally))["site"] = name;
    }
    return json;
}

} // namespace

Json trace_overview_json(const Trace& trace) {
    Origins origins(trace);
    std::map<std::string, Share> sites;
    origins.for_each_alloc<Share>([&](std::size_t event) -> Share& { return sites[origins.shared_by(event).site]; },
                                  [&](Share& site, std::size_t event) { site.add(trace.events[event].size()); });
    return {{"end", raw(end_tick(trace))},
            {"marks", marks_json(trace, origins.marks())},
            {"markCount", origins.marks().size()},
            {"clock", clock_json(trace)},
            {"sizes", sizes_json(trace)},
            {"sites", busiest_sites_json(sites)},
            {"siteCount", sites.size()}};
}

} // namespace allocsim
