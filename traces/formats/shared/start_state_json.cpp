#include "traces/formats/shared/start_state_json.hpp"

#include "traces/io/json/json_document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

/// An absent list is empty.
void for_each_object(const JsonValue* list, const std::function<void(const JsonValue&)>& visit) {
    if (list == nullptr) {
        return;
    }
    for (const JsonValue& item : list->as_list_of_objects()) {
        visit(item);
    }
}

AddressRange range_in(const JsonValue& object, std::string_view size_key) {
    return {object.at("addr").as_address(), Bytes{object.at(size_key).as_unsigned()}};
}

StartSegment parse_start_segment(const JsonValue& object) {
    StartSegment segment{.range = range_in(object, "size")};
    if (const JsonValue* queue = object.find("queue")) {
        segment.queue = queue->as_unsigned();
    }
    if (const JsonValue* order = object.find("order")) {
        segment.order = order->as_unsigned();
    }
    if (const JsonValue* pool = object.find("pool")) {
        segment.pool = minified(*pool);
    }
    if (const JsonValue* small = object.find("small")) {
        segment.is_small = small->as_boolean();
    }
    for_each_object(object.find("mapped"),
                    [&](const JsonValue& run) { segment.mapped.push_back(range_in(run, "size")); });
    for_each_object(object.find("blocks"),
                    [&](const JsonValue& block) { segment.blocks.push_back(range_in(block, "length")); });
    return segment;
}

std::string list_member(std::string_view key, const std::vector<std::string>& items) {
    return items.empty() ? "" : fmt::format(R"(,"{}":[{}])", key, fmt::join(items, ","));
}

} // namespace

StartState parse_start_state(const JsonValue& object) {
    StartState start;
    for_each_object(&object.at("segments"),
                    [&](const JsonValue& segment) { start.segments.push_back(parse_start_segment(segment)); });
    check_start_state(start);
    return start;
}

void for_each_start_block(const JsonValue& object, const std::function<void(const JsonValue&)>& visit) {
    for (const JsonValue& segment : object.at("segments")) {
        for_each_object(segment.find("blocks"), visit);
    }
}

std::string format_start_state(const StartState& start, const StartBlockKeys& keys) {
    std::vector<std::string> segments;
    std::size_t position = 0;
    for (const StartSegment& segment : start.segments) {
        std::vector<std::string> runs;
        std::vector<std::string> blocks;
        runs.reserve(segment.mapped.size());
        blocks.reserve(segment.blocks.size());
        for (const AddressRange& run : segment.mapped) {
            runs.push_back(fmt::format(R"({{"addr":{},"size":{}}})", raw(run.address), raw(run.size)));
        }
        for (const AddressRange& block : segment.blocks) {
            blocks.push_back(fmt::format(R"({{"length":{}{}}})", raw(block.size),
                                         keys ? keys(position++) : fmt::format(R"(,"addr":{})", raw(block.address))));
        }
        segments.push_back(fmt::format(R"({{"addr":{},"size":{},"queue":{},"order":{}{}{}{}{}{}}})",
                                       raw(segment.range.address), raw(segment.range.size), segment.queue,
                                       segment.order, segment.pool.empty() ? "" : R"(,"pool":)", segment.pool,
                                       segment.is_small ? R"(,"small":true)" : "", list_member("mapped", runs),
                                       list_member("blocks", blocks)));
    }
    return fmt::format(R"({{"segments":[{}]}})", fmt::join(segments, ","));
}

} // namespace allocsim
