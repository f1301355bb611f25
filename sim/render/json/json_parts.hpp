#pragma once

#include "sim/studies/shared/report.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {

// What the files that write JSON share.

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

std::string dump(const Json& object);
Json text_or_null(std::string_view text);
inline Json size_or_null(std::optional<Bytes> size) { return size ? Json(raw(*size)) : Json(); }
Json trace_json(const PreparedTrace& prepared);
Json id_json(const Trace& trace, BlockId block);
/// Without segments, what is free is unknown.
void add_breakdown(Json& json, const Breakdown& breakdown, const StrategyTraits& traits);
/// Null for a run on the model.
Json hardware_json(const Report& report);
/// Null without `--touch`.
Json touch_json(const Trace& trace, const Report& report);
Json explanation_json(const PreparedTrace& prepared, const Report& report);
Json report_json(const PreparedTrace& prepared, const Report& report);

} // namespace allocsim
