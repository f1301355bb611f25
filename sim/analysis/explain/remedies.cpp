#include "sim/analysis/explain/remedies.hpp"

#include <algorithm>

namespace allocsim {
namespace {

using RemedyKind = Remedy::Kind;

constexpr std::uint64_t kLeastRemedyShare = 20;
constexpr auto kNoRemedy = static_cast<std::uint32_t>(kRemedyNames.size());

/// Among equals, the first. There must be one.
template <class Key>
Key largest_key(const std::map<Key, Bytes>& sums) {
    return std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second; })->first;
}

class RemedyFinder {
public:
    explicit RemedyFinder(const PeakScene& scene) : scene_(scene), blocks_(scene.phases.blocks) {}

    std::vector<Remedy> find() && {
        if (!scene_.categories.empty()) {
            add_by_category();
            add_stale_gradients();
        }
        add_by_site();
        std::erase_if(remedies_, [&](const Remedy& remedy) {
            const bool needs_site = remedy.kind == RemedyKind::Site || remedy.kind == RemedyKind::Temporaries;
            return !is_notable(remedy.saves) || (needs_site && !remedy.origin);
        });
        std::ranges::stable_sort(remedies_, std::greater{}, &Remedy::merit);
        return std::move(remedies_);
    }

private:
    [[nodiscard]] bool is_notable(Bytes bytes) const {
        return bytes > 0_B && raw(bytes) >= raw(scene_.peak) / kLeastRemedyShare;
    }
    [[nodiscard]] Bytes size_of(LiveBlock block) const { return scene_.trace.events[block.alloc].size(); }

    [[nodiscard]] std::uint32_t kind_of(std::size_t id) const {
        const Category category = scene_.categories[id];
        if (category == Category::Temporaries && is_of_optimizer(blocks_[id].work)) {
            return raw(RemedyKind::OptimizerTemporaries);
        }
        if (category == Category::Temporaries) {
            return raw(is_of_backward(blocks_[id].work) ? RemedyKind::BackwardTemporaries : RemedyKind::Temporaries);
        }
        if (category == Category::Activations) {
            return raw(RemedyKind::Activations);
        }
        if (category == Category::Optimizer) {
            return raw(RemedyKind::OptimizerState);
        }
        return category == Category::Parameters ? raw(RemedyKind::Parameters) : kNoRemedy;
    }

    template <class Predicate>
    [[nodiscard]] std::vector<LiveBlock> live_where(Predicate holds) const {
        std::vector<LiveBlock> found;
        std::ranges::copy_if(scene_.live, std::back_inserter(found),
                             [&](LiveBlock block) { return holds(raw(block.id)); });
        return found;
    }

    [[nodiscard]] std::uint32_t largest_site(std::span<const LiveBlock> blocks) const {
        std::map<std::uint32_t, Bytes> by_site;
        for (const LiveBlock block : blocks) {
            Bytes& sum = by_site[scene_.sites[raw(block.id)]];
            sum = saturating_add(sum, size_of(block));
        }
        return largest_key(by_site);
    }

    [[nodiscard]] std::optional<Origin> telling_origin(LiveBlock block) const {
        Origin origin = scene_.origins.shared_by(block.alloc);
        const bool is_telling =
            scene_.origins.is_labelled(scene_.trace.events[block.alloc]) && origin.site != kNoOwnFrame;
        return is_telling ? std::optional{std::move(origin)} : std::nullopt;
    }

    /// There must be a block.
    [[nodiscard]] Remedy describe(RemedyKind kind, std::span<const LiveBlock> blocks, Bytes saves) const {
        Remedy remedy{.kind = kind, .holds = 0_B, .saves = saves, .site_saves = saves};
        const std::uint32_t site = largest_site(blocks);
        std::map<std::optional<Origin>, Bytes> by_via;
        for (const LiveBlock block : blocks) {
            remedy.holds = saturating_add(remedy.holds, size_of(block));
            remedy.largest_block = std::max(remedy.largest_block, size_of(block));
            if (scene_.sites[raw(block.id)] == site) {
                Bytes& sum = by_via[telling_origin(block)];
                sum = saturating_add(sum, size_of(block));
            }
        }
        remedy.origin = largest_key(by_via);
        return remedy;
    }

    /// Of the blocks of that kind at that site.
    [[nodiscard]] Bytes saving_of(const Grouping& kinds, std::uint32_t kind, std::uint32_t site) const {
        Grouping groups(kinds.size());
        for (std::size_t id = 0; id < kinds.size(); ++id) {
            groups[id] = kinds[id] == kind && scene_.sites[id] == site ? 1 : 0;
        }
        return find_savings(scene_.trace, groups, 2)[1];
    }

    void add_by_category() {
        Grouping kinds(blocks_.size());
        for (std::size_t id = 0; id < kinds.size(); ++id) {
            kinds[id] = kind_of(id);
        }
        const std::vector<Bytes> savings = find_savings(scene_.trace, kinds, kNoRemedy + 1);
        for (std::uint32_t kind = 0; kind < kNoRemedy; ++kind) {
            if (!is_notable(savings[kind])) {
                continue;
            }
            const std::vector<LiveBlock> blocks = live_where([&](std::size_t id) { return kinds[id] == kind; });
            const std::uint32_t site = largest_site(blocks);
            Remedy remedy = describe(refined(static_cast<RemedyKind>(kind), blocks), blocks, savings[kind]);
            if (remedy.kind == RemedyKind::Temporaries) {
                // Each site's need their own change.
                remedy =
                    describe(remedy.kind,
                             live_where([&](std::size_t id) { return kinds[id] == kind && scene_.sites[id] == site; }),
                             saving_of(kinds, kind, site));
            } else if (remedy.kind == RemedyKind::Activations) {
                remedy.site_saves = saving_of(kinds, kind, site);
                remedy.is_checkpointed = std::ranges::count(blocks_, Work::Recompute, &PhasedBlock::work) > 0;
            } else if (remedy.kind == RemedyKind::BackwardTemporaries) {
                find_twin(remedy);
            }
            remedies_.push_back(std::move(remedy));
        }
    }

    /// Checkpointing helps only a program that trains.
    [[nodiscard]] RemedyKind refined(RemedyKind kind, std::span<const LiveBlock> blocks) const {
        const Phases& phases = scene_.phases;
        if (kind != RemedyKind::Activations || !phases.passes.empty() || !phases.updates.empty() ||
            !phases.clearings.empty() || phases.death || blocks_[raw(blocks.back().id)].is_bare ||
            std::ranges::count(scene_.categories, Category::Gradients) > 0) {
            return kind;
        }
        // Without gradients, a forward pass frees each layer's results as it goes, but for a cache of keys and values.
        constexpr std::size_t kCachedKinds = 2;
        constexpr std::size_t kMostWithoutGradients = 24;
        std::map<Origin, std::size_t> by_origin;
        for (const LiveBlock block : blocks) {
            ++by_origin[scene_.origins.shared_by(block.alloc)];
        }
        std::vector<std::size_t> counts(kCachedKinds);
        for (const auto& [origin, count] : by_origin) {
            counts.push_back(count);
        }
        std::ranges::sort(counts, std::greater{});
        return blocks.size() - counts[0] - counts[1] > kMostWithoutGradients ? RemedyKind::NoGrad
                                                                             : RemedyKind::Temporaries;
    }

    void find_twin(Remedy& remedy) const {
        const auto twin = std::ranges::find_if(scene_.live, [&](LiveBlock block) {
            return scene_.categories[raw(block.id)] == Category::Activations && size_of(block) == remedy.largest_block;
        });
        if (twin != scene_.live.end() && is_notable(remedy.largest_block)) {
            remedy.twin = telling_origin(*twin);
        }
    }

    /// When a gradient could have been freed: after the first step of the optimizer that it lives through, if it is
    /// freed before the next backward pass needs it.
    [[nodiscard]] std::size_t earliest_free(std::size_t id) const {
        const PhasedBlock& block = blocks_[id];
        const Phases& phases = scene_.phases;
        const auto update = std::ranges::upper_bound(phases.updates, block.alloc, {}, &Phase::start);
        if (scene_.categories[id] != Category::Gradients || update == phases.updates.end() ||
            block.free == phases.end) {
            return block.free;
        }
        const auto pass = std::ranges::upper_bound(phases.passes, update->start, {}, &Phase::start);
        return pass == phases.passes.end() || block.free < pass->start ? std::min<std::size_t>(update->end, block.free)
                                                                       : block.free;
    }

    void add_stale_gradients() {
        const std::size_t moment = scene_.live.empty() ? 0 : scene_.live.back().alloc;
        const std::vector<LiveBlock> stale = live_where([&](std::size_t id) { return earliest_free(id) <= moment; });
        if (stale.empty()) {
            return;
        }
        std::vector<Uint128> freed_at(scene_.phases.end + 1);
        Uint128 live = 0;
        Uint128 peak = 0;
        std::size_t event = 0;
        for (std::size_t id = 0; id < blocks_.size(); ++id) {
            const PhasedBlock& block = blocks_[id];
            for (; event <= block.alloc; ++event) {
                live -= freed_at[event];
            }
            if (const bool failed = scene_.trace.events[block.alloc].failed();
                !failed || block.alloc == scene_.phases.death) {
                peak = std::max(peak, live += raw(block.size));
                freed_at[failed ? event : earliest_free(id)] += raw(block.size);
            }
        }
        remedies_.push_back(
            describe(RemedyKind::StaleGradients, stale, saturating_sub(scene_.peak, Bytes{saturate(peak)})));
    }

    /// For the sites whose blocks at the peak are mostly of no known category. One that has no stack or tag tells a
    /// user nothing to change.
    void add_by_site() {
        std::map<std::uint32_t, Bytes> unknown;
        std::map<std::uint32_t, Bytes> all;
        for (const LiveBlock block : scene_.live) {
            const std::uint32_t site = scene_.sites[raw(block.id)];
            if (!is_notable(scene_.savings[site]) || !scene_.origins.is_labelled(scene_.trace.events[block.alloc])) {
                continue;
            }
            all[site] = saturating_add(all[site], size_of(block));
            if (scene_.categories.empty() || scene_.categories[raw(block.id)] == Category::Other) {
                unknown[site] = saturating_add(unknown[site], size_of(block));
            }
        }
        for (const auto& entry : unknown) {
            if (const std::uint32_t site = entry.first; entry.second > all[site] - entry.second) {
                remedies_.push_back(describe(RemedyKind::Site,
                                             live_where([&](std::size_t id) { return scene_.sites[id] == site; }),
                                             scene_.savings[site]));
            }
        }
    }

    const PeakScene& scene_;
    const std::vector<PhasedBlock>& blocks_;
    std::vector<Remedy> remedies_;
};

} // namespace

std::vector<Remedy> find_remedies(const PeakScene& scene) { return RemedyFinder(scene).find(); }

} // namespace allocsim
