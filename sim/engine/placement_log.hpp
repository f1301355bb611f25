#pragma once

#include "sim/engine/run.hpp"

namespace allocsim {

/// Keeps the result of each request.
class PlacementLog final : public RunObserver {
public:
    Flow take(const RunChunk& chunk) override {
        placements.insert(placements.end(), chunk.placements.begin(), chunk.placements.end());
        return Flow::Continue;
    }

    std::vector<Placement> placements;
};

} // namespace allocsim
