#pragma once

#include "sim/analysis/history/history.hpp"

namespace allocsim {

/// How much of one run a page may hold.
struct PageBudget {
    std::size_t samples = 0;
    /// Up to so many spans, all are kept.
    std::size_t spans = 0;
    /// Otherwise so many blocks, and half as many spans of each other kind.
    std::size_t blocks = 0;
    /// The rows of a haze, which has twice as many columns.
    std::size_t haze_rows = 0;

    /// The share of each of so many runs.
    static PageBudget for_each_of(std::size_t runs);
};

inline constexpr std::uint8_t kDensestHaze = 63;

template <class Item>
struct MapLayer {
    std::vector<Item> kept;
    /// Of each, on the address axis.
    std::vector<Bytes> places;
    /// How many there were.
    std::size_t total = 0;
    /// How much of each cell of the map those that were left out cover, row by row from the lowest; empty if none was.
    std::vector<std::uint8_t> haze;
};

/// A history that fits a page.
struct RunPicture {
    Timeline timeline;
    Bytes height;
    std::size_t haze_rows = 0;
    MapLayer<BlockSpan> blocks;
    MapLayer<Span> pending;
    MapLayer<Span> held;
    /// If spans were left out: the ticks at which none of those was there, rising.
    std::optional<std::vector<Tick>> whole_ticks;
};

/// Keeps the whole heap at the `wanted` ticks, the first foremost, and at evenly spread ones, as far as they fit. The
/// rest of the budget goes to the spans of the largest area.
RunPicture thin(RunHistory history, const PageBudget& budget, std::vector<Tick> wanted);

} // namespace allocsim
