#include "sim/render/html/columns.hpp"

namespace allocsim {
namespace {

constexpr std::size_t kLongestId = 80;

std::vector<std::uint64_t> values_of(const auto& items, auto value_of) {
    std::vector<std::uint64_t> values;
    values.reserve(items.size());
    for (const auto& item : items) {
        if constexpr (const auto value = std::invoke(value_of, item); std::is_integral_v<decltype(value)>) {
            values.push_back(value);
        } else {
            values.push_back(raw(value));
        }
    }
    return values;
}

Json timeline_json(const Timeline& timeline, bool has_categories) {
    Json json;
    json["stride"] = timeline.stride;
    json["tick"] = stepped_column(values_of(timeline.samples, &Sample::tick));
    json["settled"] = values_of(timeline.samples, &Sample::is_settled);
    for (const auto& [name, part] :
         {std::pair{"footprint", &Sample::footprint}, std::pair{"requested", &Sample::requested},
          std::pair{"rounding", &Sample::rounding}, std::pair{"pending", &Sample::pending},
          std::pair{"stranded", &Sample::stranded}, std::pair{"idle", &Sample::idle}}) {
        json[name] = stepped_column(values_of(timeline.samples, part));
    }
    json["categories"] = Json::array();
    for (const Category category : std::span(kCategories).first(has_categories ? kCategories.size() : 0)) {
        json["categories"].push_back(stepped_column(
            values_of(timeline.samples, [category](const Sample& sample) { return sample.categories[category]; })));
    }
    return json;
}

Json incidents_json(const Timeline& timeline) {
    constexpr std::array<std::string_view, 3> kKindNames{"oom", "rejected", "stall"};
    Json json = Json::array();
    for (std::size_t kind = 0; kind < kKindNames.size(); ++kind) {
        for (const auto& [tick, count, amount] : timeline.incidents.at(kind)) {
            json.push_back({{"kind", kKindNames.at(kind)}, {"tick", raw(tick)}, {"count", count}, {"amount", amount}});
        }
    }
    return json;
}

Json layer_json(const auto& layer) {
    Json json;
    json["total"] = layer.total;
    json["from"] = stepped_column(values_of(layer.kept, &Span::from));
    json["ticks"] = values_of(layer.kept, [](const Span& span) { return raw(span.to) - raw(span.from); });
    json["segment"] = values_of(layer.kept, [](const Span& span) { return span.extent.segment; });
    json["length"] = values_of(layer.kept, [](const Span& span) { return span.extent.range.length(); });
    const std::vector<std::uint64_t> offsets =
        values_of(layer.kept, [](const Span& span) { return span.extent.range.start; });
    const std::vector<std::uint64_t> places = values_of(layer.places, std::identity{});
    json["offset"] = offsets;
    json["place"] = places == offsets ? Json() : Json(places);
    json["haze"] = layer.haze;
    return json;
}

Json blocks_json(const Trace& trace, const MapLayer<BlockSpan>& layer, BlockLabels& labels) {
    Json json = layer_json(layer);
    json["size"] = values_of(layer.kept, [&](const BlockSpan& block) { return trace.events[block.alloc].size(); });
    json["life"] = values_of(layer.kept, [](const BlockSpan& block) { return block.free - block.alloc; });
    json["label"] = values_of(layer.kept, [&](const BlockSpan& block) { return labels.of(block.id, block.alloc); });
    // As text, since an id can be a number beyond JavaScript's.
    Json& ids = json["id"] = Json::array();
    for (const BlockSpan& block : layer.kept) {
        ids.push_back(trace.name_text(block.id).substr(0, kLongestId));
    }
    return json;
}

} // namespace

Json stepped_column(const std::vector<std::uint64_t>& values) {
    if (std::ranges::any_of(values, [](std::uint64_t value) { return value >> 53U != 0; })) {
        return values;
    }
    std::vector<std::int64_t> steps;
    steps.reserve(values.size());
    std::uint64_t previous = 0;
    for (const std::uint64_t value : values) {
        steps.push_back(static_cast<std::int64_t>(value - std::exchange(previous, value)));
    }
    return {{"steps", steps}};
}

Json picture_json(const Trace& trace, const RunPicture& picture, BlockLabels& labels, bool has_categories) {
    return {{"timeline", timeline_json(picture.timeline, has_categories)},
            {"incidents", incidents_json(picture.timeline)},
            {"height", raw(picture.height)},
            {"haze", {{"rows", picture.haze_rows}, {"densest", kDensestHaze}}},
            {"wholeTicks", picture.whole_ticks ? Json(values_of(*picture.whole_ticks, std::identity{})) : Json()},
            {"blocks", blocks_json(trace, picture.blocks, labels)},
            {"pending", layer_json(picture.pending)},
            {"held", layer_json(picture.held)}};
}

} // namespace allocsim
