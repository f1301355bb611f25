#include "traces/formats/shared/header_line.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/shared/facts_json.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::uint64_t kVersion = 1;
constexpr std::string_view kFramesKey = "stack_frames";
constexpr std::string_view kInclusiveUpperKey = "inclusive_upper";
constexpr std::string_view kMarginKey = "margin_percent";

struct TextKey {
    std::string_view name;
    std::string TraceHeader::* text;
};
constexpr auto kTextKeys = std::to_array<TextKey>({{"allocator", &TraceHeader::allocator},
                                                   {"default_allocator", &TraceHeader::default_allocator},
                                                   {"gpu_allocator", &TraceHeader::gpu_allocator},
                                                   {"device", &TraceHeader::device},
                                                   {"cut_off", &TraceHeader::cut_off}});

FrameTable parse_frames(const JsonValue& list) {
    FrameTable table;
    FrameTexts texts(table);
    for (const JsonValue& frame : list.as_list_of_objects()) {
        const JsonValue* line = frame.find("line");
        table.frames.push_back({texts.add(std::string(frame.at("filename").as_string())),
                                texts.add(std::string(frame.at("name").as_string())),
                                FrameTable::line_number(line != nullptr ? line->as_unsigned() : 0)});
    }
    return table;
}

std::string format_frames(const FrameTable& table) {
    std::string list;
    for (const FrameTable::Frame& frame : table.frames) {
        list += fmt::format(R"({}{{"filename":{},"line":{},"name":{}}})", list.empty() ? '[' : ',',
                            json_string(table.texts[frame.file]), frame.line, json_string(table.texts[frame.function]));
    }
    return list + ']';
}

void check_is_own_header(const JsonValue& object) {
    if (const JsonValue& format = object.at("format"); folded(format.content) != "allocsim") {
        format.refuse(R"(is not this format; a header starts {"format":"allocsim","version":1)");
    }
    if (const JsonValue* version = object.find("version")) {
        check_version("trace format", version->as_unsigned(), kVersion);
    }
    if (const JsonValue* op = object.find("op")) {
        op->refuse("would make the header an event; remove it");
    }
}

} // namespace

void check_version(std::string_view format, std::uint64_t version, std::uint64_t newest) {
    if (version == 0) {
        throw InputError(fmt::format("there is no {} version 0; the first is 1", format));
    }
    if (version > newest) {
        throw InputError(fmt::format("{} version {} is newer than this program, which reads up to version {}; "
                                     "upgrade allocsim",
                                     format, version, newest));
    }
}

TraceHeader parse_header(const JsonValue& object) {
    check_is_own_header(object);
    TraceHeader header;
    for (const JsonValue& member : object) {
        if (member.key == "format" || member.key == "version") {
            continue;
        }
        if (const auto* key = std::ranges::find(kTextKeys, member.key, &TextKey::name);
            key != kTextKeys.end() && !member.content.empty()) {
            header.*key->text = member.content;
        } else if (member.key == kInclusiveUpperKey && member.type == JsonValue::Type::Boolean) {
            header.inclusive_upper = member.as_boolean();
        } else if (member.key == "capacity" && member.type != JsonValue::Type::Null) {
            header.capacity = Bytes{member.as_unsigned()};
        } else if (member.key == "baseline_bytes" && member.type != JsonValue::Type::Null) {
            header.baseline = Bytes{member.as_unsigned()};
        } else if (member.key == kMarginKey && member.type != JsonValue::Type::Null) {
            header.margin_percent = member.as_unsigned();
        } else if (member.key == kStartStateKey && member.type != JsonValue::Type::Null) {
            if (std::exchange(header.start, at_place(kStartStateKey, [&] { return parse_start_state(member); }))) {
                member.refuse("is given twice; keep one");
            }
        } else if (member.key == kFramesKey && member.type != JsonValue::Type::Null) {
            header.frames = parse_frames(member);
        } else if (member.key == kFactsKey && member.type == JsonValue::Type::Object) {
            header.facts = at_place(kFactsKey, [&] { return parse_facts(member); });
        } else {
            header.metadata.emplace_back(member.key, minified(member));
        }
    }
    return header;
}

std::string format_header(const TraceHeader& header, const StartBlockKeys& block_keys) {
    std::string line = fmt::format(R"({{"format":"allocsim","version":{})", kVersion);
    const auto add = [&](std::string_view key, std::string_view json) {
        line += fmt::format(",{}:{}", json_string(key), json);
    };
    for (const auto& [name, text] : kTextKeys) {
        if (!(header.*text).empty()) {
            add(name, json_string(header.*text));
        }
    }
    if (header.inclusive_upper) {
        add(kInclusiveUpperKey, *header.inclusive_upper ? "true" : "false");
    }
    if (header.capacity) {
        add("capacity", std::to_string(raw(*header.capacity)));
    }
    if (header.baseline > 0_B) {
        add("baseline_bytes", std::to_string(raw(header.baseline)));
    }
    if (header.margin_percent) {
        add(kMarginKey, std::to_string(*header.margin_percent));
    }
    if (header.facts != AllocatorFacts{}) {
        add(kFactsKey, format_facts(header.facts));
    }
    for (const auto& [key, json] : header.metadata) {
        add(key, json);
    }
    if (header.start) {
        add(kStartStateKey, format_start_state(*header.start, block_keys));
    }
    if (!header.frames.frames.empty()) {
        add(kFramesKey, format_frames(header.frames));
    }
    line += '}';
    at_place("the trace's header could not be read back", [&] { check_json_limits(line, kHeaderLimits); });
    return line;
}

} // namespace allocsim
