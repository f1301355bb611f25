#pragma once

#include "sim/cli/options/run_arguments.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

/// The `--plan` option of `compare`.
class PlanEntry {
public:
    Option option() { return {"--plan", "", "Add a row for offsets chosen with all lifetimes known", &is_wanted_}; }

    /// Makes the plan, if it is wanted. It then runs like any other candidate, on the experiment's back end.
    void enter(Experiment& experiment, std::vector<Candidate>& candidates) const;

private:
    bool is_wanted_ = false;
};

} // namespace allocsim
