#pragma once

#include "sim/analysis/explain/remedy.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// What a trace says of its program, whatever strategy serves it.
struct Program {
    /// By block. Empty if the trace shows none.
    std::vector<Category> categories;
    /// By site; see `SiteShare::saves`.
    std::map<std::string, Bytes> savings;
    /// What is requested when most is, by site and by category.
    std::map<std::string, Bytes> peak_sites;
    std::optional<CategoryBytes> peak_categories;
    /// Of that, what was live before the recording and has no stack.
    Bytes unexplained;
    Growth growth;
    /// The best first.
    std::vector<Remedy> remedies;

    [[nodiscard]] Category category_of(BlockId block) const {
        return categories.empty() ? Category::None : categories[raw(block)];
    }
};

/// `peak` is the most that the trace requests at once.
Program study_program(const Trace& trace, Bytes peak);

} // namespace allocsim
