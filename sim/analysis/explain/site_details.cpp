#include "sim/analysis/explain/site_details.hpp"

#include <algorithm>

namespace allocsim {
namespace {

constexpr std::size_t kMostCallers = 8;
constexpr std::size_t kMostStackFrames = 48;
/// Naming a stack takes time, so only so many of a site's largest are told apart.
constexpr std::size_t kMostStacksNamed = 2000;

/// By falling bytes. Stacks that differ only in frames that are not shown count as one.
std::vector<CallerShare> callers_of(const std::map<TextId, Share>& by_stack, Origins& origins) {
    std::vector<std::pair<TextId, Share>> stacks(by_stack.begin(), by_stack.end());
    std::ranges::stable_sort(stacks, std::greater{}, [](const auto& stack) { return stack.second.bytes; });
    stacks.resize(std::min(stacks.size(), kMostStacksNamed));
    std::map<std::vector<std::string>, Share> by_frames;
    for (const auto& [stack, share] : stacks) {
        std::vector<std::string> frames = origins.frames_of(stack, Origins::From::Site);
        frames.resize(std::min(frames.size(), kMostStackFrames));
        by_frames[std::move(frames)].add(share);
    }
    std::vector<CallerShare> callers;
    callers.reserve(by_frames.size());
    for (const auto& [frames, share] : by_frames) {
        callers.push_back({frames, share.bytes, share.blocks});
    }
    std::ranges::stable_sort(callers, std::greater{}, &CallerShare::bytes);
    return callers;
}

} // namespace

void add_site_details(HeapExplanation& heap, std::span<const LiveBlock> live, const Trace& trace, Origins& origins,
                      const Program& program) {
    std::map<std::string_view, std::map<TextId, Share>> stacks;
    for (SiteShare& site : heap.sites) {
        const auto saving = program.savings.find(site.whole.name);
        site.saves = saving != program.savings.end() ? saving->second : 0_B;
        stacks[site.whole.name];
    }
    CategoryBytes categories;
    // By detail, with one of its allocs.
    std::map<std::uint32_t, std::pair<std::size_t, Share>> stacked;
    for (const LiveBlock block : live) {
        const Event& alloc = trace.events[block.alloc];
        categories.add(program.category_of(block.id), alloc.size());
        if (trace.detail(alloc).stack != TextId::None) {
            stacked.try_emplace(alloc.detail, block.alloc, Share{}).first->second.second.add(alloc.size());
        }
    }
    for (const auto& [detail, example] : stacked) {
        if (const auto site = stacks.find(origins.shared_by(example.first).site); site != stacks.end()) {
            site->second[trace.details[detail].stack].add(example.second);
        }
    }
    heap.categories = program.categories.empty() ? std::nullopt : std::optional{categories};
    for (SiteShare& site : heap.sites) {
        site.callers = callers_of(stacks[site.whole.name], origins);
        site.caller_count = site.callers.size();
        site.callers.resize(std::min(site.caller_count, kMostCallers));
    }
}

} // namespace allocsim
