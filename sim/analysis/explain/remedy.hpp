#pragma once

#include "sim/analysis/explain/explanation.hpp"

namespace allocsim {

/// A change to the program that would lower its peak.
struct Remedy {
    enum class Kind : std::uint8_t {
        Activations,
        /// A forward pass keeps what a backward pass needs, and none follows.
        NoGrad,
        OptimizerTemporaries,
        BackwardTemporaries,
        Temporaries,
        /// The last step's gradients are still live in the forward pass.
        StaleGradients,
        OptimizerState,
        Parameters,
        /// Blocks of no known category.
        Site,
    };

    Kind kind{};
    /// What its blocks hold at the peak, and how far that would fall without them.
    Bytes holds;
    Bytes saves;
    /// Where most of them are made, with that site's largest `via`; empty if those blocks have no telling label.
    std::optional<Origin> origin{};
    /// How far the peak would fall without only those of that site.
    Bytes site_saves{};

    Bytes largest_block{};
    /// For temporaries: an activation that has the size of their largest.
    std::optional<Origin> twin{};
    /// For activations: some are recomputed already.
    bool is_checkpointed = false;

    /// The saving, weighted by how much of it is to be had, and how easily.
    [[nodiscard]] double merit() const {
        constexpr auto kWeights = std::to_array({1.0, 2.0, 3.0, 1.0, 1.0, 3.0, 0.5, 0.25, 1.0});
        return kWeights.at(raw(kind)) * static_cast<double>(raw(saves));
    }
};

inline constexpr auto kRemedyNames =
    std::to_array<std::string_view>({"activations", "no-grad", "optimizer-temporaries", "backward-temporaries",
                                     "temporaries", "stale-gradients", "optimizer-state", "parameters", "site"});

} // namespace allocsim
