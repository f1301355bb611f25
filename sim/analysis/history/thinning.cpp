#include "sim/analysis/history/thinning.hpp"

#include "sim/analysis/history/address_axis.hpp"

#include <cmath>

namespace allocsim {
namespace {

constexpr std::size_t kMostWantedTicks = 64;
constexpr std::size_t kSpreadTicks = 64;

/// The positions `[first, second)` of the rising ticks at which the span is there.
std::pair<std::size_t, std::size_t> ticks_within(const Span& span, const std::vector<Tick>& ticks) {
    const auto first = std::ranges::lower_bound(ticks, span.from);
    const auto last = std::find_if(first, ticks.end(), [&](Tick tick) { return tick >= span.to; });
    return {static_cast<std::size_t>(first - ticks.begin()), static_cast<std::size_t>(last - ticks.begin())};
}

/// Counts a layer's spans by the candidate ticks that they cover, to price any choice of them without another pass.
class TickPrices {
public:
    TickPrices(const auto& spans, const std::vector<Tick>& candidates, std::size_t budget)
        : budget_(budget), fits_whole_(spans.size() <= budget),
          counts_(candidates.size() + 1, std::vector<std::size_t>(candidates.size() + 1)) {
        for (const Span& span : spans) {
            const auto [first, last] = ticks_within(span, candidates);
            ++counts_[first][last];
        }
    }

    /// Whether the spans at the chosen candidates take at most that share of the budget.
    [[nodiscard]] bool affords(const std::vector<bool>& chosen, double share) const {
        std::size_t price = 0;
        for (std::size_t first = 0; first < chosen.size(); ++first) {
            bool is_covered = false;
            for (std::size_t last = first + 1; last <= chosen.size(); ++last) {
                is_covered = is_covered || chosen[last - 1];
                price += is_covered ? counts_[first][last] : 0;
            }
        }
        return fits_whole_ || static_cast<double>(price) <= share * static_cast<double>(budget_);
    }

private:
    std::size_t budget_;
    bool fits_whole_;
    std::vector<std::vector<std::size_t>> counts_;
};

/// The last tick, the middle, the quarters and so on, so that any number of the first are spread evenly.
void add_spread_ticks(std::vector<Tick>& ticks, Tick end) {
    const std::size_t last = raw(end) - 1;
    for (std::size_t parts = 1; parts <= kSpreadTicks; parts *= 2) {
        for (std::size_t part = 1; part <= parts; part += 2) {
            ticks.push_back(static_cast<Tick>(last * part / parts));
        }
    }
}

std::vector<Tick> choose_whole_ticks(const RunHistory& history, std::size_t budget, std::vector<Tick> by_priority) {
    by_priority.resize(std::min(by_priority.size(), kMostWantedTicks));
    const std::size_t wanted = by_priority.size();
    add_spread_ticks(by_priority, history.end);
    std::vector<Tick> candidates = by_priority;
    std::ranges::sort(candidates);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());

    const std::array layers{TickPrices(history.spans.blocks, candidates, budget),
                            TickPrices(history.spans.pending, candidates, budget / 2),
                            TickPrices(history.spans.held, candidates, budget / 2)};
    std::vector<bool> chosen(candidates.size());
    std::vector<Tick> whole;
    for (std::size_t turn = 0; turn < by_priority.size(); ++turn) {
        std::vector<bool> tried = chosen;
        tried[static_cast<std::size_t>(std::ranges::lower_bound(candidates, by_priority[turn]) - candidates.begin())] =
            true;
        const auto affords = [&](const TickPrices& layer) { return layer.affords(tried, turn < wanted ? 1.0 : 0.5); };
        if (tried != chosen && std::ranges::all_of(layers, affords)) {
            chosen = tried;
            whole.push_back(by_priority[turn]);
        }
    }
    std::ranges::sort(whole);
    return whole;
}

class Haze {
public:
    Haze(std::size_t rows, Tick end, Bytes height)
        : rows_(rows), columns_(2 * rows), columns_per_tick_(static_cast<double>(columns_) / raw(end)),
          rows_per_byte_(static_cast<double>(rows) / static_cast<double>(std::max<std::uint64_t>(raw(height), 1))),
          cover_(rows_ * columns_) {}

    void add(const Span& span, Bytes place) {
        const double low = static_cast<double>(raw(place)) * rows_per_byte_;
        const double high = low + static_cast<double>(raw(span.extent.range.length())) * rows_per_byte_;
        for_cells(low, high, rows_, [&](std::size_t row, double tall) {
            for_cells(raw(span.from) * columns_per_tick_, raw(span.to) * columns_per_tick_, columns_,
                      [&](std::size_t column, double wide) { cover_[row * columns_ + column] += tall * wide; });
        });
    }

    [[nodiscard]] std::vector<std::uint8_t> levels() const {
        std::vector<std::uint8_t> levels(cover_.size());
        std::ranges::transform(cover_, levels.begin(), [](double cover) {
            return static_cast<std::uint8_t>(std::lround(std::min(cover, 1.0) * kDensestHaze));
        });
        return levels;
    }

private:
    /// Calls `visit(cell, share)` for each cell that `[from, to)` reaches into.
    static void for_cells(double from, double to, std::size_t cells, auto visit) {
        for (auto cell = static_cast<std::size_t>(from); cell < cells && static_cast<double>(cell) < to; ++cell) {
            visit(cell, std::min(to, static_cast<double>(cell + 1)) - std::max(from, static_cast<double>(cell)));
        }
    }

    std::size_t rows_;
    std::size_t columns_;
    double columns_per_tick_;
    double rows_per_byte_;
    std::vector<double> cover_;
};

/// Which spans to keep: those at the whole ticks, and then the largest.
std::vector<bool> choose_spans(const auto& spans, std::size_t budget, const std::vector<Tick>& whole) {
    std::vector<bool> is_kept(spans.size(), true);
    if (spans.size() <= budget) {
        return is_kept;
    }
    std::vector<std::pair<float, std::uint32_t>> optional;
    optional.reserve(spans.size());
    for (std::uint32_t index = 0; index < spans.size(); ++index) {
        const Span& span = spans[index];
        if (const auto [first, last] = ticks_within(span, whole); first == last) {
            const auto ticks = static_cast<float>(raw(span.to) - raw(span.from));
            optional.emplace_back(static_cast<float>(raw(span.extent.range.length())) * ticks, index);
        }
    }
    const std::size_t excess = std::min(spans.size() - budget, optional.size());
    // Equal areas go in a scrambled order, or those that are kept would all be at the trace's end.
    std::ranges::nth_element(optional, optional.begin() + static_cast<std::ptrdiff_t>(excess), {},
                             [](const auto& span) { return std::pair{span.first, span.second * 0x9e3779b9U}; });
    for (const auto& [area, index] : std::span(optional).first(excess)) {
        is_kept[index] = false;
    }
    return is_kept;
}

template <class Item>
MapLayer<Item> thin_layer(const std::vector<Item>& spans, const std::vector<bool>& is_kept, const AddressAxis& axis,
                          Haze haze) {
    MapLayer<Item> layer;
    layer.total = spans.size();
    for (std::size_t index = 0; index < spans.size(); ++index) {
        const Bytes place = axis.place_of(spans[index].extent);
        if (is_kept[index]) {
            layer.kept.push_back(spans[index]);
            layer.places.push_back(place);
        } else {
            haze.add(spans[index], place);
        }
    }
    if (layer.kept.size() < layer.total) {
        layer.haze = haze.levels();
    }
    return layer;
}

} // namespace

PageBudget PageBudget::for_each_of(std::size_t runs) {
    return {.samples = 600'000 / std::max<std::size_t>(runs, 4),
            .spans = 500'000 / std::max<std::size_t>(runs, 3),
            .blocks = 160'000 / std::max<std::size_t>(runs, 2),
            .haze_rows = runs <= 2 ? 160U : 64U};
}

RunPicture thin(RunHistory history, const PageBudget& budget, std::vector<Tick> wanted) {
    const AddressAxis axis(history);
    const std::size_t spans = history.spans.blocks.size() + history.spans.pending.size() + history.spans.held.size();
    const std::size_t most_blocks = spans <= budget.spans ? 2 * spans : budget.blocks;
    const std::vector<Tick> whole = choose_whole_ticks(history, most_blocks, std::move(wanted));
    const auto layer = [&](const auto& all, std::size_t most) {
        return thin_layer(all, choose_spans(all, most, whole), axis,
                          Haze(budget.haze_rows, history.end, axis.height()));
    };
    RunPicture picture{std::move(history.timeline),
                       axis.height(),
                       budget.haze_rows,
                       layer(history.spans.blocks, most_blocks),
                       layer(history.spans.pending, most_blocks / 2),
                       layer(history.spans.held, most_blocks / 2),
                       std::nullopt};
    if (!picture.blocks.haze.empty() || !picture.pending.haze.empty() || !picture.held.haze.empty()) {
        picture.whole_ticks = whole;
    }
    return picture;
}

} // namespace allocsim
