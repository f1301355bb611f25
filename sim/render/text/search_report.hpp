#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/fit/fit.hpp"
#include "sim/studies/tune/tune.hpp"

namespace allocsim {

/// `name` is the trace's, ready to print.
std::string fit_text(std::string_view name, const PreparedTrace& prepared, const FitOptions& search,
                     std::span<const Fit> fits, Paint paint);
std::string fit_json(const PreparedTrace& prepared, const FitOptions& search, std::span<const Fit> fits);

std::string tune_text(std::span<const TuningCase> cases, const Tuning& tuning, Paint paint);
std::string tune_json(std::span<const TuningCase> cases, const Tuning& tuning);

} // namespace allocsim
