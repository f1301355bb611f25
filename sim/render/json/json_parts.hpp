#pragma once

#include "sim/studies/results/results.hpp"
#include "sim/studies/shared/job_files.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {

// What the files that write JSON share.

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

inline Json versioned_object() { return {{"schema", kSchema}}; }
std::string dump(const Json& object);
std::string one_line(const Json& json);
Json text_or_null(std::string_view text);
Json negative_json(std::uint64_t magnitude);

template <class Tag>
void to_json(Json& json, Quantity<Tag> quantity) {
    json = raw(quantity);
}

/// `write(*value)`, or null.
template <class Value, class Write = std::identity>
Json or_null(const std::optional<Value>& value, Write write = {}) {
    return value ? Json(write(*value)) : Json();
}

/// A list of `write(item)`.
Json list_of(const auto& items, auto write) {
    Json list = Json::array();
    for (const auto& item : items) {
        list.push_back(write(item));
    }
    return list;
}

/// Of what was read. Throws InputError for a number that is not whole.
Json copy_of(const JsonValue& value);
/// Where the metric's key leads in the object; it is made if it is missing.
Json& place_of(const MetricInfo& metric, Json& json);
Json row_key_json(const RowKey& key);
Json shard_json(const ShardStamp& stamp);
Json spread_json(const Spread& spread);
Json categories_json(const CategoryBytes& bytes);
Json unreadable_json(const std::vector<UnreadableRank>& ranks);
/// Null for the default pool.
Json pool_json(const Trace& trace, TextId pool);
Json trace_json(const PreparedTrace& prepared);
/// `upper`, only for a trace from interval CSV that has such a column.
void add_upper_reading(Json& json, std::optional<bool> is_inclusive);
Json id_json(const Trace& trace, BlockId block);
/// Without segments, what is free is unknown.
void add_breakdown(Json& json, const Breakdown& breakdown, const StrategyTraits& traits);
/// Null for a run on the model.
Json hardware_json(const Report& report);
/// Null without `--touch`.
Json touch_json(const Trace& trace, const Report& report);
/// A key for each part that was made, so that other reports stay as they are.
void add_audit(Json& json, const Trace& trace, const Audit& audit);
Json oom_explanation_json(const Trace& trace, const ExplainedOom& oom);
Json explanation_json(const PreparedTrace& prepared, const Report& report);
Json report_json(const PreparedTrace& prepared, const Report& report);

} // namespace allocsim
