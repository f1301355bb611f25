#include "sim/analysis/explain/weights.hpp"

#include <algorithm>

namespace allocsim {
namespace {

class WeightMatcher {
public:
    WeightMatcher(const Phases& phases, const std::vector<bool>& is_stated, std::vector<Category>& categories)
        : phases_(phases), blocks_(phases.blocks), is_stated_(is_stated), categories_(categories) {}

    void run() {
        find_early_gradients();
        if (const auto [pass, gradients] = fullest_pass(); pass != nullptr) {
            find_parameters(*pass, gradients);
            find_early_state(*pass, gradients);
        }
        follow_replaced_parameters();
    }

private:
    /// Live before the history, and with nothing known of it.
    [[nodiscard]] bool is_early_unknown(std::size_t id) const {
        return id < phases_.start_blocks && categories_[id] == Category::Other && !is_stated_[id];
    }

    /// If the start's weights have stacks, so would its optimizer's state: what is left of their size is a gradient.
    void find_early_gradients() {
        SizeCounts weights;
        for (std::size_t id = 0; id < phases_.start_blocks; ++id) {
            if (categories_[id] == Category::Parameters) {
                weights.add(blocks_[id].size);
            }
        }
        for (std::size_t id = 0; id < phases_.start_blocks; ++id) {
            const PhasedBlock& block = blocks_[id];
            const bool may_be_one = block.work == Work::Backward || block.is_bare;
            if (is_early_unknown(id) &&
                (phase_around(phases_.clearings, block.free) != nullptr || (may_be_one && weights.take(block.size)))) {
                categories_[id] = Category::Gradients;
            }
        }
    }

    /// The first of those that leave most gradients.
    [[nodiscard]] std::pair<const Phase*, SizeCounts> fullest_pass() const {
        std::pair<const Phase*, SizeCounts> best{};
        auto block = blocks_.begin();
        for (const Phase& pass : phases_.passes) {
            SizeCounts gradients;
            for (; block != blocks_.end() && block->alloc <= pass.last_alloc; ++block) {
                if (block->alloc >= pass.start &&
                    categories_[static_cast<std::size_t>(block - blocks_.begin())] == Category::Gradients) {
                    gradients.add(block->size);
                }
            }
            if (gradients.total() > best.second.total()) {
                best = {&pass, std::move(gradients)};
            }
        }
        return best;
    }

    void find_parameters(const Phase& pass, SizeCounts unmatched) {
        const auto visit = [&](auto claims) {
            for (std::size_t id = 0; id < blocks_.size() && blocks_[id].alloc < pass.start; ++id) {
                if (blocks_[id].free > pass.last_alloc && claims(id) && unmatched.take(blocks_[id].size)) {
                    categories_[id] = Category::Parameters;
                }
            }
        };
        const auto is_open = [&](std::size_t id, Work work) { return blocks_[id].work == work && !is_stated_[id]; };
        visit([&](std::size_t id) {
            return categories_[id] == Category::Parameters && !is_open(id, Work::Construction);
        });
        // Now that there are gradients to go by, a constructor's block without one may be anything.
        for (std::size_t id = 0; id < blocks_.size(); ++id) {
            if (is_open(id, Work::Construction) && categories_[id] == Category::Parameters) {
                categories_[id] = Category::Other;
            }
        }
        visit([&](std::size_t id) { return is_open(id, Work::Construction); });
        visit([&](std::size_t id) { return is_open(id, Work::Unknown) && categories_[id] == Category::Other; });
        visit([&](std::size_t id) {
            return is_open(id, Work::Unknown) && categories_[id] == Category::Activations &&
                   blocks_[id].alloc < phases_.passes.front().start;
        });
    }

    /// An optimizer that steps and makes no state had it before: one whole further set of those sizes, or Adam's two.
    void find_early_state(const Phase& pass, const SizeCounts& gradients) {
        constexpr std::size_t kMostSets = 2;
        constexpr std::uint64_t kNegligibleShare = 20;
        if (phases_.updates.empty() || std::ranges::count(categories_, Category::Optimizer) > 0) {
            return;
        }
        for (std::size_t set = 0; set < kMostSets; ++set) {
            SizeCounts unmatched = gradients;
            std::vector<std::size_t> state;
            for (std::size_t id = 0; id < phases_.start_blocks; ++id) {
                if (is_early_unknown(id) &&
                    blocks_[id].free > std::max(pass.last_alloc, phases_.updates.back().start) &&
                    unmatched.take(blocks_[id].size)) {
                    state.push_back(id);
                }
            }
            if (raw(unmatched.total()) > raw(gradients.total()) / kNegligibleShare) {
                return;
            }
            for (const std::size_t id : state) {
                categories_[id] = Category::Optimizer;
            }
        }
    }

    /// Some optimizers make a new tensor for a weight, and free the old one just after.
    void follow_replaced_parameters() {
        constexpr std::size_t kReach = 16;
        std::map<std::size_t, Bytes> freed;
        for (std::size_t id = 0; id < blocks_.size(); ++id) {
            if (categories_[id] == Category::Parameters && blocks_[id].free < phases_.end) {
                freed[blocks_[id].free] = blocks_[id].size;
            }
        }
        // It grows as it is walked, by later entries only.
        for (const auto& [event, size] : freed) {
            const Phase* update = phase_around(phases_.updates, event);
            if (update == nullptr || event > update->last_alloc + kReach) {
                continue;
            }
            auto id = static_cast<std::size_t>(std::ranges::lower_bound(blocks_, event, {}, &PhasedBlock::alloc) -
                                               blocks_.begin());
            while (id > 0 && blocks_[id - 1].alloc + kReach >= event) {
                --id;
                if (categories_[id] == Category::Optimizer && !is_stated_[id] && blocks_[id].size == size) {
                    categories_[id] = Category::Parameters;
                    freed.emplace(blocks_[id].free, size);
                    break;
                }
            }
        }
    }

    const Phases& phases_;
    const std::vector<PhasedBlock>& blocks_;
    const std::vector<bool>& is_stated_;
    std::vector<Category>& categories_;
};

} // namespace

void match_weights(const Phases& phases, const std::vector<bool>& is_stated, std::vector<Category>& categories) {
    WeightMatcher(phases, is_stated, categories).run();
}

} // namespace allocsim
