#pragma once

#include <array>
#include <string_view>

namespace allocsim::planning {

/// Each can be switched off, to measure its worth. None changes what is true of a result.
struct Techniques {
    bool splitting = true;
    bool reordering = true;
    bool search = true;
    bool propagation = true;
    bool fill_bound = true;
    bool dominance = true;
    bool symmetry = true;
    bool backjumping = true;
    bool weights = true;
    bool restarts = true;
};

struct TechniqueSwitch {
    std::string_view name;
    bool Techniques::* is_on;
};

inline constexpr std::array<TechniqueSwitch, 10> kTechniqueSwitches{{{"splitting", &Techniques::splitting},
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
