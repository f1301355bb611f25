#include "traces/formats/shared/labels.hpp"

#include "traces/base/short_paths.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <map>

namespace allocsim {
namespace {

using TextEdit = std::function<std::string(std::string_view)>;

/// The JSON of a value, with its strings edited.
std::string edited_json(const JsonValue& value, const TextEdit& edit) {
    if (value.type == JsonValue::Type::String) {
        const std::string text = edit(value.content);
        return text == value.content ? std::string(value.source) : json_string(text);
    }
    const bool is_object = value.type == JsonValue::Type::Object;
    if (!is_object && value.type != JsonValue::Type::Array) {
        return std::string(value.source);
    }
    std::string json;
    for (const JsonValue& member : value) {
        json.append(json.empty() ? "" : ",").append(is_object ? json_string(member.key) + ':' : "");
        json += edited_json(member, edit);
    }
    return is_object ? '{' + json + '}' : '[' + json + ']';
}

/// For the others it is a slot, a queue or a call; see `Event`.
bool has_text_as_subject(Op op) { return op != Op::Alloc && op != Op::Free && op != Op::Wait && op != Op::Driver; }

/// Builds a trace's tables anew, from what its events use.
class Relabeller {
public:
    Relabeller(Trace& trace, TextEdit edit)
        : trace_(trace), edit_(std::move(edit)), old_texts_(std::exchange(trace.texts, {""})),
          old_details_(std::exchange(trace.details, {})), old_frames_(std::exchange(trace.header.frames, {})),
          frame_texts_(trace.header.frames), details_(old_details_.size()), frames_(old_frames_.frames.size()) {
        trace.details.push_back({});
    }

    void run() {
        std::size_t block = 0;
        for (Event& event : trace_.events.values()) {
            if (has_text_as_subject(event.op)) {
                event.subject = event.subject < old_texts_.size() ? raw(kept(event.name())) : 0;
            } else if (event.op == Op::Alloc) {
                if (trace_.name_kinds[block] == BlockName::Kind::Text) {
                    trace_.name_values[block] = raw(add_text(old_texts_[trace_.name_values[block]]));
                }
                event.detail = detail(event.detail);
                ++block;
            }
        }
        if (const std::optional<StartState>& start = trace_.header.start) {
            for (const StartSegment& segment : start->segments) {
                if (!segment.pool.empty()) {
                    add_text(segment.pool);
                }
            }
        }
    }

private:
    TextId add_text(const std::string& text) {
        const auto [entry, is_new] = texts_.try_emplace(text, TextId{static_cast<std::uint32_t>(trace_.texts.size())});
        if (is_new) {
            trace_.texts.push_back(text);
        }
        return entry->second;
    }

    TextId kept(TextId old) { return old == TextId::None ? old : add_text(old_texts_[raw(old)]); }

    std::uint32_t detail(std::uint32_t old) {
        std::optional<std::uint32_t>& position = details_[old];
        if (position) {
            return *position;
        }
        const AllocDetail& was = old_details_[old];
        const AllocDetail made{was.align, was.tag == TextId::None ? was.tag : add_text(edit_(old_texts_[raw(was.tag)])),
                               kept(was.pool), stack(was.stack), was.category};
        if (made == AllocDetail{}) {
            return position.emplace(0);
        }
        trace_.details.push_back(made);
        return position.emplace(static_cast<std::uint32_t>(trace_.details.size() - 1));
    }

    TextId stack(TextId old) {
        if (old == TextId::None) {
            return old;
        }
        const auto [entry, is_new] = stacks_.try_emplace(old);
        if (is_new) {
            entry->second = add_text(stack_json(*document_.parse(R"({"":)" + old_texts_[raw(old)] + '}').begin()));
        }
        return entry->second;
    }

    std::string stack_json(const JsonValue& frames) {
        if (frames.type != JsonValue::Type::Array) {
            return frame_json(frames);
        }
        std::string json;
        for (const JsonValue& frame : frames) {
            json.append(json.empty() ? "" : ",").append(frame_json(frame));
        }
        return '[' + json + ']';
    }

    std::string frame_json(const JsonValue& item) {
        if (!item.is_plain_unsigned || item.number >= frames_.size()) {
            return edited_json(item, edit_);
        }
        std::string& position = frames_[item.number];
        if (position.empty()) {
            const FrameTable::Frame& frame = old_frames_.frames[item.number];
            position = std::to_string(trace_.header.frames.frames.size());
            trace_.header.frames.frames.push_back({frame_texts_.add(edit_(old_frames_.texts[frame.file])),
                                                   frame_texts_.add(edit_(old_frames_.texts[frame.function])),
                                                   frame.line});
        }
        return position;
    }

    Trace& trace_;
    TextEdit edit_;
    std::vector<std::string> old_texts_;
    Column<AllocDetail> old_details_;
    FrameTable old_frames_;
    FrameTexts frame_texts_;
    JsonDocument document_;
    /// The new positions, by content.
    std::unordered_map<std::string, TextId> texts_;
    // The new positions, by the old ones.
    std::vector<std::optional<std::uint32_t>> details_;
    std::map<TextId, TextId> stacks_;
    std::vector<std::string> frames_;
};

} // namespace

void drop_unused_labels(Trace& trace) {
    Relabeller(trace, [](std::string_view text) { return std::string(text); }).run();
}

void shorten_labels(Trace& trace) {
    std::deque<std::string> texts;
    Relabeller(trace, [&](std::string_view text) { return texts.emplace_back(text); }).run();
    // A frame's file is one even without an extension, as the line after it shows.
    for (const FrameTable::Frame& frame : trace.header.frames.frames) {
        texts.push_back(fmt::format("{}:{}", trace.header.frames.texts[frame.file], frame.line));
    }
    const ShortPaths paths(std::vector<std::string_view>(texts.begin(), texts.end()));
    Relabeller(trace, [&](std::string_view text) { return paths.in(text); }).run();
}

} // namespace allocsim
