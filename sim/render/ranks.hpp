#pragma once

#include "sim/render/replay.hpp"
#include "sim/studies/ranks/ranks.hpp"

namespace allocsim {

std::string ranks_text(const Ranks& result, Paint paint, Detail detail);
/// One line, for `RanksRequest::describe`.
std::string rank_json(const std::string& name, const PreparedTrace& prepared, const Report& report);
/// The ranks must have been described by `rank_json`.
std::string ranks_json(const Ranks& result);
/// The worst rank's report needs its explanation and its picture.
std::string ranks_page(const Ranks& result);

} // namespace allocsim
