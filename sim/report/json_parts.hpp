#pragma once

#include "sim/report/report.hpp"

#include <nlohmann/json_fwd.hpp>

namespace allocsim {

// What the files that write JSON share.

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

std::string dump(const Json& object);
Json text_or_null(std::string_view text);
Json id_json(const Trace& trace, BlockId block);
void add_breakdown(Json& json, const Breakdown& breakdown);
Json explanation_json(const Subject& subject, const Report& report);

} // namespace allocsim
