#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

std::string compare_text(std::string_view name, const Comparison& comparison, Paint paint);
std::string compare_json(const Comparison& comparison);
std::string compare_page(std::string_view name, const Comparison& comparison);

/// Ready to print.
std::string name_of(const Row& row);
/// The text's verdict, a sentence a line.
std::string compare_conclusion(const PreparedTrace& prepared, std::span<const Row> rows);

} // namespace allocsim
