#pragma once

#include "sim/pages/thinning.hpp"
#include "sim/report/comparison.hpp"

namespace allocsim {

/// The ticks of the moments that a report explains, the most telling first.
std::vector<Tick> explained_ticks(const Report& report);

// Each gives a whole HTML document. `name` is the trace's, ready to print. The reports need their explanations.

std::string replay_page(std::string_view name, const Subject& subject, const Report& report, const RunPicture& picture);
/// With a picture for each row.
std::string compare_page(std::string_view name, const Subject& subject, std::span<const Row> rows,
                         std::span<const RunPicture* const> pictures);

} // namespace allocsim
