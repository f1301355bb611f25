#include "sim/analysis/explain/program.hpp"

#include "sim/analysis/explain/categories.hpp"
#include "sim/analysis/explain/growth.hpp"
#include "sim/analysis/explain/remedies.hpp"

namespace allocsim {
namespace {

struct Sites {
    std::vector<std::string> names;
    Grouping by_block;
};

Sites number_sites(const Trace& trace, Origins& origins) {
    Sites sites;
    sites.by_block.reserve(trace.name_values.size());
    std::map<std::string, std::uint32_t> numbers;
    const auto find = [&](std::size_t event) -> std::uint32_t& {
        const auto [entry, is_new] =
            numbers.try_emplace(origins.shared_by(event).site, static_cast<std::uint32_t>(numbers.size()));
        if (is_new) {
            sites.names.push_back(entry->first);
        }
        return entry->second;
    };
    origins.for_each_alloc<std::uint32_t>(
        find, [&](std::uint32_t site, std::size_t /*event*/) { sites.by_block.push_back(site); });
    return sites;
}

bool may_show_categories(const Trace& trace) {
    return std::ranges::any_of(trace.details,
                               [](const AllocDetail& detail) {
                                   return detail.stack != TextId::None || detail.category != Category::None;
                               }) ||
           std::ranges::any_of(trace.texts, [](const std::string& text) { return text.starts_with("Optimizer."); });
}

void count_peak(Program& program, const PeakScene& scene, const Sites& sites) {
    CategoryBytes by_category;
    std::vector<Bytes> by_site(sites.names.size());
    for (const LiveBlock block : scene.live) {
        const Event& alloc = scene.trace.events[block.alloc];
        Bytes& sum = by_site[sites.by_block[raw(block.id)]];
        sum = saturating_add(sum, alloc.size());
        by_category.add(program.category_of(block.id), alloc.size());
        if (block.alloc < scene.trace.start_blocks && !scene.origins.is_labelled(alloc)) {
            program.unexplained = saturating_add(program.unexplained, alloc.size());
        }
    }
    for (std::size_t site = 0; site < by_site.size(); ++site) {
        program.savings[sites.names[site]] = scene.savings[site];
        if (by_site[site] > 0_B) {
            program.peak_sites[sites.names[site]] = by_site[site];
        }
    }
    program.peak_categories = program.categories.empty() ? std::nullopt : std::optional{by_category};
}

} // namespace

Program study_program(const Trace& trace, Bytes peak) {
    Origins origins(trace);
    Program program;
    program.growth = find_growth(trace, origins);
    // The longest traces have no label at all, and so one site.
    if (trace.texts.size() <= 1 && trace.start_blocks == 0 && !may_show_categories(trace)) {
        program.savings = program.peak_sites = {{std::string(kUnlabelledSite), peak}};
        return program;
    }
    const Phases phases = may_show_categories(trace) ? find_phases(trace, origins) : Phases{};
    program.categories = find_categories(trace, phases);
    const Sites sites = number_sites(trace, origins);
    const std::vector<Bytes> savings =
        sites.names.size() > 1 ? find_savings(trace, sites.by_block, sites.names.size()) : std::vector{peak};
    const std::vector<LiveBlock> live = blocks_at_peak(trace, peak);
    const PeakScene scene{trace, origins, phases, program.categories, sites.by_block, savings, live, peak};
    count_peak(program, scene, sites);
    program.remedies = find_remedies(scene);
    return program;
}

} // namespace allocsim
