#pragma once

#include <array>
#include <string_view>

namespace allocsim::planning {

/// Each can be switched off, to measure its worth. None changes what is true of a result.
struct Techniques {
    /// Solves stretches of time apart if no buffer joins them.
    bool splitting = true;
    /// Builds a layout from the bottom up, with the longest-lived buffers first.
    bool stacking = true;
    /// Repeats first fit, with the buffers that ended too high moved forward.
    bool reordering = true;
    /// The complete search, which all the techniques below serve.
    bool search = true;
    /// Lifts a section to the lowest place that any of its buffers can still have.
    bool propagation = true;
    /// Gives up on a valley if the buffers inside it cannot fill it far enough.
    bool fill_bound = true;
    /// Skips layouts in which a buffer could be moved down.
    bool dominance = true;
    /// Tries one order only for equal buffers, and for stacked buffers of one lifetime.
    bool symmetry = true;
    /// After a dead end, goes back to the last step that touched the sections at fault.
    bool backjumping = true;
    /// Turns first to the sections where the search has failed most.
    bool weights = true;
    /// Starts again after growing intervals, with another order and another target height.
    bool restarts = true;
};

struct TechniqueSwitch {
    std::string_view name;
    bool Techniques::* is_on;
};

inline constexpr std::array<TechniqueSwitch, 11> kTechniqueSwitches{{{"splitting", &Techniques::splitting},
                                                                     {"stacking", &Techniques::stacking},
                                                                     {"reordering", &Techniques::reordering},
                                                                     {"search", &Techniques::search},
                                                                     {"propagation", &Techniques::propagation},
                                                                     {"fill-bound", &Techniques::fill_bound},
                                                                     {"dominance", &Techniques::dominance},
                                                                     {"symmetry", &Techniques::symmetry},
                                                                     {"backjumping", &Techniques::backjumping},
                                                                     {"weights", &Techniques::weights},
                                                                     {"restarts", &Techniques::restarts}}};

} // namespace allocsim::planning
