#include "sim/analysis/explain/stacks.hpp"

#include <charconv>
#include <fmt/format.h>

namespace allocsim {
namespace {

/// A stack is any JSON value, so whatever is not understood is shown as it was written.
NamedFrame name_inline_frame(const JsonValue& item) {
    if (item.type == JsonValue::Type::String) {
        return name_frame(item.content, 0, "");
    }
    const auto text_of = [&](std::string_view key, std::string_view other_key) {
        const JsonValue* member = item.find(key) != nullptr ? item.find(key) : item.find(other_key);
        return member != nullptr ? member->content : "";
    };
    const std::string_view file = text_of("filename", "file");
    const std::string_view function = text_of("name", "function");
    if (file.empty() && function.empty()) {
        return {FrameRole::Native, std::string(item.source)};
    }
    const JsonValue* line = item.find("line");
    return name_frame(file, line != nullptr && line->is_plain_unsigned ? line->number : 0, function);
}

} // namespace

Stacks::Stacks(const Trace& trace)
    : trace_(trace), header_frames_(trace.header.frames.frames.size()), has_forward_(trace.header.frames.texts.size()) {
    const FrameTable& table = trace.header.frames;
    for (const FrameTable::Frame& frame : table.frames) {
        has_forward_[frame.file] = has_forward_[frame.file] || table.texts[frame.function] == "forward";
    }
}

std::span<const NamedFrame* const> Stacks::frames(TextId stack) {
    frames_.clear();
    if (stack == TextId::None || read_positions(trace_.text(stack))) {
        return frames_;
    }
    frames_.clear();
    const JsonValue& items = *document_.parse(fmt::format(R"({{"":{}}})", trace_.text(stack))).begin();
    if (items.type != JsonValue::Type::Array) {
        frames_.push_back(&frame_for(items));
        return frames_;
    }
    for (const JsonValue& item : items) {
        frames_.push_back(&frame_for(item));
    }
    return frames_;
}

/// Nearly every stack is a list of positions in the header, and a large snapshot has millions of them.
bool Stacks::read_positions(std::string_view json) {
    const char* const end = json.data() + json.size();
    for (const char* at = json.data(); at != end && *at == (frames_.empty() ? '[' : ',');) {
        std::size_t position = 0;
        const auto [after, error] = std::from_chars(at + 1, end, position);
        if (error != std::errc{} || position >= header_frames_.size()) {
            return false;
        }
        frames_.push_back(&header_frame(position));
        at = after;
        if (at != end && *at == ']') {
            return true;
        }
    }
    return false;
}

std::vector<const NamedFrame*> Stacks::telling_frames(TextId stack) {
    const std::span<const NamedFrame* const> all = frames(stack);
    FrameRole best = FrameRole::Noise;
    for (const NamedFrame* frame : all) {
        best = std::min(best, frame->role);
    }
    // Beside Python's frames, the native ones are the interpreter's own.
    const FrameRole worst = best <= FrameRole::Backward ? FrameRole::Operator : std::max(best, FrameRole::Native);
    std::vector<const NamedFrame*> telling;
    for (const NamedFrame* frame : all) {
        if (frame->role <= worst && !frame->name.empty()) {
            // An operator's insides are other operators.
            if (frame->role == FrameRole::Operator && !telling.empty() && telling.back()->role == frame->role) {
                telling.pop_back();
            }
            telling.push_back(frame);
        }
    }
    return telling;
}

const StackWork& Stacks::work_of(TextId stack) {
    works_.resize(trace_.texts.size());
    std::optional<StackWork>& known = works_[raw(stack)];
    if (known) {
        return *known;
    }
    StackWork found;
    for (const NamedFrame* frame : frames(stack)) {
        if (!is_decisive(found.work)) {
            found.work = std::max(found.work, frame->work);
        }
        found.is_in_backward = found.is_in_backward || is_of_backward(frame->work);
        found.shows_engine = found.shows_engine || frame->role == FrameRole::Backward;
        found.root = frame->routine.empty() ? found.root : frame;
    }
    if (found.work == Work::Forward && found.is_in_backward) {
        found.work = Work::Recompute;
    }
    return known.emplace(found);
}

const NamedFrame& Stacks::header_frame(std::size_t position) {
    std::optional<NamedFrame>& known = header_frames_[position];
    if (known) {
        return *known;
    }
    const FrameTable& table = trace_.header.frames;
    const FrameTable::Frame& frame = table.frames[position];
    NamedFrame& named = known.emplace(name_frame(table.texts[frame.file], frame.line, table.texts[frame.function]));
    if (named.work == Work::Construction && !has_forward_[frame.file]) {
        named.work = Work::Unknown;
    }
    return named;
}

const NamedFrame& Stacks::frame_for(const JsonValue& item) {
    if (item.is_plain_unsigned && item.number < header_frames_.size()) {
        return header_frame(item.number);
    }
    auto known = inline_frames_.find(item.source);
    if (known == inline_frames_.end()) {
        known = inline_frames_.emplace(item.source, name_inline_frame(item)).first;
    }
    return known->second;
}

} // namespace allocsim
