#include "sim/analysis/explain/categories.hpp"

#include "sim/analysis/explain/weights.hpp"

#include <set>

namespace allocsim {
namespace {

/// PyTorch's default workspaces for cuBLAS: on Hopper and later, and on other GPUs.
constexpr std::array kWorkspaceSizes{32_MiB, 8_MiB + 128_KiB};
/// A block that lives for no more events than this is scratch, whoever made it.
constexpr std::size_t kFleetingLife = 8;

/// Judges each block by the work that made it, and by the phases that it lives through.
class Categoriser {
public:
    Categoriser(const Trace& trace, const Phases& phases) : trace_(trace), phases_(phases), passes_(phases.passes) {
        const std::size_t first_pass = passes_.empty() ? 0 : passes_.front().start;
        for (const PhasedBlock& block : phases.blocks) {
            if (block.work == Work::Loading || stated(block) == Category::Parameters) {
                weights_.add(block.size);
            } else if (!is_decisive(block.work) && block.alloc < first_pass &&
                       block.free > passes_.front().last_alloc) {
                other_weights_.add(block.size);
            } else if (block.work == Work::Forward && block.alloc >= phases.start_blocks) {
                forwards_.push_back(block.alloc);
            }
        }
    }

    [[nodiscard]] Category stated(const PhasedBlock& block) const {
        return trace_.detail(trace_.events[block.alloc]).category;
    }

    /// Blocks must come in order.
    Category of(const PhasedBlock& block) {
        const bool is_early = block.alloc < phases_.start_blocks;
        switch (block.work) {
        case Work::Loading:
        case Work::Construction:
            return is_fleeting(block) ? Category::Temporaries : Category::Parameters;
        case Work::Bucketing:
            return is_fleeting(block) ? Category::Temporaries : Category::Gradients;
        case Work::Forward:
            return is_workspace(block) ? Category::Other : of_forward(block);
        case Work::Recompute:
            return is_fleeting(block) ? Category::Temporaries : Category::Activations;
        case Work::Seed:
            return Category::Temporaries;
        case Work::Backward:
            return is_early ? Category::Other : of_backward(block);
        case Work::Optimizer:
        case Work::OptimizerScratch:
            return of_optimizer(block);
        case Work::Unknown:
        case Work::Caching:
        case Work::Functional:
            break;
        }
        return is_early || is_workspace(block) ? Category::Other : of_unknown(block);
    }

private:
    [[nodiscard]] bool is_kept(const PhasedBlock& block) const { return block.free == phases_.end; }

    [[nodiscard]] bool has_forward_in(std::size_t from, std::size_t to) const {
        const auto next = std::ranges::lower_bound(forwards_, from);
        return next != forwards_.end() && *next < to;
    }

    [[nodiscard]] bool is_fleeting(const PhasedBlock& block) const {
        return block.alloc >= phases_.start_blocks && block.free < phases_.death.value_or(phases_.end) &&
               block.free - block.alloc <= kFleetingLife && !has_forward_in(block.alloc, block.free);
    }

    /// The first matrix product on a stream makes one, which is never freed.
    bool is_workspace(const PhasedBlock& block) {
        const Event& alloc = trace_.events[block.alloc];
        return is_kept(block) && !alloc.failed() && std::ranges::count(kWorkspaceSizes, block.size) > 0 &&
               (phases_.start_blocks == 0 || block.alloc < phases_.start_blocks) &&
               with_workspace_.insert(alloc.queue).second;
    }

    /// The passes that start after the block's alloc.
    [[nodiscard]] std::span<const Phase> passes_after(const PhasedBlock& block) const {
        return {std::ranges::upper_bound(passes_, block.alloc, {}, &Phase::start), passes_.end()};
    }

    /// A step's result may be held until the next step replaces it, but no longer.
    [[nodiscard]] bool outlasts_steps(const PhasedBlock& block, std::span<const Phase> later) const {
        return (later.size() > 1 && is_kept(block)) || (later.size() > 2 && block.free > later[2].start);
    }

    [[nodiscard]] bool is_live_at_last_request(const PhasedBlock& block) const {
        return block.free > phases_.death.value_or(forwards_.empty() ? phases_.end : forwards_.back());
    }

    [[nodiscard]] Category of_forward(const PhasedBlock& block) const {
        const std::span<const Phase> later = passes_after(block);
        if (later.empty()) {
            return passes_.empty() || is_live_at_last_request(block) ? Category::Activations : Category::Temporaries;
        }
        if (block.free < later.front().start) {
            return Category::Temporaries;
        }
        // What only the first step makes and keeps is a cache or a workspace.
        return later.size() == passes_.size() && outlasts_steps(block, later) ? Category::Other : Category::Activations;
    }

    /// The program's own code: inputs, a loss, or a model that is no module.
    [[nodiscard]] Category of_unknown(const PhasedBlock& block) const {
        constexpr std::size_t kShortShare = 20;
        const std::span<const Phase> later = passes_after(block);
        const bool is_in_loop = later.size() < passes_.size() || has_forward_in(0, block.alloc);
        if (!later.empty() && block.free > later.front().start) {
            return outlasts_steps(block, later) || (is_kept(block) && !is_in_loop) ? Category::Other
                                                                                   : Category::Activations;
        }
        if (block.free > phases_.death.value_or(phases_.end - 1)) {
            return phases_.death && is_in_loop && !is_kept(block) ? Category::Activations : Category::Other;
        }
        const bool is_short = block.free - block.alloc <= std::max(kFleetingLife, phases_.end / kShortShare);
        return is_short || !passes_.empty() ? Category::Temporaries : Category::Other;
    }

    [[nodiscard]] Category of_optimizer(const PhasedBlock& block) const {
        const Phase* update = phase_around(phases_.updates, block.alloc);
        if (update == nullptr || update->is_interrupted) {
            const bool is_over = update != nullptr && block.free < update->last_alloc;
            return is_over || block.work == Work::OptimizerScratch ? Category::Temporaries : Category::Optimizer;
        }
        return block.free > update->end ? Category::Optimizer : Category::Temporaries;
    }

    [[nodiscard]] bool has_weight_size(const PhasedBlock& block) const {
        return (weights_.total() > 0_B ? weights_ : other_weights_).had(block.size);
    }

    Category of_backward(const PhasedBlock& block) {
        const Phase* pass = phase_around(passes_, block.alloc);
        if (pass == nullptr || block.free < pass->last_alloc) {
            return Category::Temporaries;
        }
        if (!pass->is_interrupted && block.free > pass->end) {
            return of_survivor(block, *pass);
        }
        if (pass->has_sure_end && !pass->is_interrupted) {
            return Category::Temporaries;
        }
        if (has_weight_size(block) || gradient_sizes_.contains(block.size)) {
            return is_kept(block) ? of_survivor(block, *pass) : Category::Gradients;
        }
        const bool knows_weights = weights_.total() > 0_B || other_weights_.total() > 0_B;
        const bool may_be_workspace =
            is_kept(block) && pass == passes_.data() && std::ranges::count(kWorkspaceSizes, block.size) > 0;
        return (knows_weights || !pass->is_interrupted) && !may_be_workspace ? Category::Temporaries : Category::Other;
    }

    /// What outlives its pass is a gradient, unless it is kept for good and no weight is left to own it.
    Category of_survivor(const PhasedBlock& block, const Phase& pass) {
        if (!is_kept(block)) {
            gradient_sizes_.insert(block.size);
            return Category::Gradients;
        }
        const bool is_latest = &pass == &passes_.back() && passes_.size() > 1;
        if (is_latest && gradient_sizes_.contains(block.size)) {
            return Category::Gradients;
        }
        const bool has_owner = keeps_gradients(pass) && (weights_.take(block.size) || other_weights_.take(block.size));
        return has_owner ? Category::Gradients : Category::Other;
    }

    /// Whether most of what outlives the pass is never freed.
    bool keeps_gradients(const Phase& pass) {
        if (std::exchange(counted_pass_, &pass) != &pass) {
            std::ptrdiff_t balance = 0;
            for (auto block = std::ranges::lower_bound(phases_.blocks, pass.start, {}, &PhasedBlock::alloc);
                 block != phases_.blocks.end() && block->alloc <= pass.last_alloc; ++block) {
                balance += is_kept(*block) ? 1 : -static_cast<std::ptrdiff_t>(block->free > pass.end);
            }
            keeps_gradients_ = balance > 0 || &pass == &passes_.back();
        }
        return keeps_gradients_;
    }

    const Trace& trace_;
    const Phases& phases_;
    std::span<const Phase> passes_;
    /// The positions of the forward passes' allocs.
    std::vector<std::size_t> forwards_;
    /// Those that have no lasting gradient yet: the sure ones, and whatever else lives through the first pass.
    SizeCounts weights_;
    SizeCounts other_weights_;
    std::set<Bytes> gradient_sizes_;
    std::set<QueueId> with_workspace_;
    const Phase* counted_pass_ = nullptr;
    bool keeps_gradients_ = false;
};

} // namespace

std::vector<Category> find_categories(const Trace& trace, const Phases& phases) {
    Categoriser categoriser(trace, phases);
    if (std::ranges::none_of(phases.blocks, [&](const PhasedBlock& block) {
            return is_decisive(block.work) || categoriser.stated(block) != Category::None;
        })) {
        return {};
    }
    std::vector<Category> categories;
    std::vector<bool> is_stated;
    categories.reserve(phases.blocks.size());
    for (const PhasedBlock& block : phases.blocks) {
        const Category stated = categoriser.stated(block);
        is_stated.push_back(stated != Category::None);
        categories.push_back(stated != Category::None ? stated : categoriser.of(block));
    }
    match_weights(phases, is_stated, categories);
    return categories;
}

} // namespace allocsim
