#pragma once

#include "sim/analysis/explain/phases.hpp"

namespace allocsim {

// A weight, its gradient and an optimizer's state for it all have one size. That tells blocks apart whose stacks do
// not.

/// So many blocks of each size.
class SizeCounts {
public:
    void add(Bytes size) {
        ++counts_[size];
        total_ = saturating_add(total_, size);
    }

    /// Returns false if none of that size is left.
    bool take(Bytes size) {
        const auto found = counts_.find(size);
        if (found == counts_.end() || found->second == 0) {
            return false;
        }
        --found->second;
        total_ = saturating_sub(total_, size);
        return true;
    }

    [[nodiscard]] bool had(Bytes size) const { return counts_.contains(size); }
    [[nodiscard]] Bytes total() const { return total_; }

private:
    std::map<Bytes, std::size_t> counts_;
    Bytes total_;
};

/// Changes categories that were guessed from the blocks alone, where sizes show better. `is_stated` tells by id those
/// that must stay.
void match_weights(const Phases& phases, const std::vector<bool>& is_stated, std::vector<Category>& categories);

} // namespace allocsim
