#pragma once

#include "sim/analysis/history/thinning.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

/// The ticks of the moments that a report explains, the most telling first.
std::vector<Tick> explained_ticks(const Report& report);

// Each gives a whole HTML document. `name` is the trace's, ready to print. The reports need their explanations.

std::string replay_page(std::string_view name, const PreparedTrace& prepared, const Report& report,
                        const RunPicture& picture);
/// With a picture for each row.
std::string compare_page(std::string_view name, const PreparedTrace& prepared, std::span<const Row> rows,
                         std::span<const RunPicture* const> pictures);

} // namespace allocsim
