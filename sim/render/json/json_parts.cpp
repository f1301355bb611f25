#include "sim/render/json/json_parts.hpp"

#include "sim/render/notices.hpp"
#include "traces/io/json/json_value.hpp"

namespace allocsim {

Json negative_json(std::uint64_t magnitude) {
    return magnitude <= std::uint64_t{1} << 63U ? Json(static_cast<std::int64_t>(0 - magnitude))
                                                : Json(-static_cast<double>(magnitude));
}

std::string dump(const Json& object) { return object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json copy_of(const JsonValue& value) {
    switch (value.type) {
    case JsonValue::Type::Null:
        return {};
    case JsonValue::Type::Boolean:
        return value.as_boolean();
    case JsonValue::Type::Number:
        return value.is_negative() ? negative_json(value.magnitude()) : Json(value.magnitude());
    case JsonValue::Type::String:
        return value.content;
    case JsonValue::Type::Array:
    case JsonValue::Type::Object:
        break;
    }
    Json json = value.type == JsonValue::Type::Array ? Json::array() : Json::object();
    for (const JsonValue& member : value) {
        (json.is_array() ? json.emplace_back() : json[std::string(member.key)]) = copy_of(member);
    }
    return json;
}

Json& place_of(const MetricInfo& metric, Json& json) {
    return (metric.object().empty() ? json : json[std::string(metric.object())])[std::string(metric.name())];
}

Json row_key_json(const RowKey& key) {
    return {{"trace", key.trace}, {"strategy", key.strategy}, {"capacity", or_null(key.capacity)}};
}

Json spread_json(const Spread& spread) {
    return {{"runs", spread.runs}, {"failed_runs", spread.failed_runs}, {"low", spread.low}, {"high", spread.high}};
}

Json pool_json(const Trace& trace, TextId pool) {
    if (pool == TextId::None) {
        return {};
    }
    // Only a number that no double holds is refused.
    const Json value = Json::parse(trace.text(pool), nullptr, false);
    return value.is_discarded() ? Json(trace.text(pool)) : value;
}

Json shard_json(const ShardStamp& stamp) {
    return {{"index", stamp.shard.index}, {"count", stamp.shard.count}, {"work", stamp.work}};
}

Json id_json(const Trace& trace, BlockId block) {
    const BlockName name = trace.name(block);
    if (name.kind == BlockName::Kind::Text) {
        return trace.name_text(block);
    }
    return name.kind == BlockName::Kind::Negative ? negative_json(name.value) : Json(name.value);
}

void add_upper_reading(Json& json, std::optional<bool> is_inclusive) {
    if (is_inclusive) {
        json["upper"] = {{"read_as", *is_inclusive ? "inclusive" : "exclusive"},
                         {"other", *is_inclusive ? "exclusive" : "inclusive"}};
    }
}

Json trace_json(const PreparedTrace& prepared) {
    Json json{{"format", prepared.loaded.format},
              {"device", text_or_null(prepared.trace().header.device)},
              {"events", prepared.summary.events},
              {"allocs", prepared.summary.count(Op::Alloc)},
              {"frees", prepared.summary.count(Op::Free)},
              {"queues", prepared.summary.queues},
              {"start_blocks", prepared.trace().start_blocks},
              {"recorded_retries", prepared.recorded.retries},
              {"baseline_bytes", raw(prepared.trace().header.baseline)},
              {"warnings", warnings_of(prepared)}};
    add_upper_reading(json, prepared.trace().header.inclusive_upper);
    if (const std::optional<std::uint64_t> margin = prepared.trace().header.margin_percent) {
        json["margin_percent"] = *margin;
    }
    return json;
}

void add_breakdown(Json& json, const Breakdown& breakdown, const StrategyTraits& traits) {
    const auto if_known = [&](Bytes bytes) { return traits.has_segments ? Json(raw(bytes)) : Json(); };
    json["requested"] = breakdown.requested;
    json["rounding"] = breakdown.rounding;
    json["pending"] = breakdown.pending;
    json["stranded"] = if_known(breakdown.stranded);
    json["idle"] = if_known(breakdown.idle);
    json["largest_free"] = if_known(breakdown.largest_free);
}

} // namespace allocsim
