#include "sim/analysis/explain/origins.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

constexpr std::string_view kNoOwnFrame = "inside the framework, with no frame of the program";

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

/// Takes a stack's frames, innermost first, and keeps those that say most.
class FrameChoice {
public:
    /// Returns whether outer frames can still matter.
    bool offer(const NamedFrame& frame) {
        const NamedFrame*& kept = by_role_.at(raw(frame.role));
        // An operator's insides are other operators, and the outermost is the one that was called.
        if (kept == nullptr || frame.role == FrameRole::Operator) {
            kept = &frame;
        }
        return frame.role != FrameRole::Own;
    }

    [[nodiscard]] Origin origin() const {
        const auto is_kept = [](const NamedFrame* frame) { return frame != nullptr; };
        const auto* best = std::ranges::find_if(by_role_, is_kept);
        if (best == by_role_.end() || (*best)->role == FrameRole::Noise) {
            return {};
        }
        const auto* next = std::find_if(best + 1, by_role_.end(), is_kept);
        const std::string via = next != by_role_.end() && (*next)->role <= FrameRole::Operator ? (*next)->name : "";
        if ((*best)->role == FrameRole::Backward) {
            return {"the backward pass", (*best)->name.empty() ? via : (*best)->name};
        }
        return {(*best)->name, via};
    }

private:
    std::array<const NamedFrame*, raw(FrameRole::Noise) + 1> by_role_{};
};

} // namespace

std::string mark_family(std::string_view name) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    name = name.substr(0, kLongestName);
    std::string family;
    for (std::size_t at = 0; at < name.size(); ++at) {
        if (!is_digit(name[at])) {
            family += name[at];
        } else if (at == 0 || !is_digit(name[at - 1])) {
            family += 'N';
        }
    }
    return family;
}

Origins::Origins(const Trace& trace) : trace_(trace), header_frames_(trace.header.frames.frames.size()) {
    // Marks have names, so the long traces that have no text at all are spared a pass.
    if (trace.texts.size() <= 1) {
        return;
    }
    std::set<TextId> names;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        if (const Event& event = trace.events[index]; event.op == Op::Mark) [[unlikely]] {
            marks_.push_back(index);
            if (names.insert(event.name()).second) {
                ++family_sizes_[mark_family(trace.text(event.name()))];
            }
        }
    }
}

Origin Origins::of(std::size_t event) {
    Origin origin = shared_by(event);
    if (origin.via.empty() && (origin.site == kNoOwnFrame || !is_labelled(trace_.events[event]))) {
        origin.via = "blocks of " + format_size(trace_.events[event].size());
    }
    return origin;
}

Origin Origins::shared_by(std::size_t event) {
    if (!is_labelled(trace_.events[event])) {
        return {phase_at(event), ""};
    }
    const AllocDetail& detail = trace_.detail(trace_.events[event]);
    Origin origin = of_stack(detail.stack);
    if (const std::string tag = tag_of(trace_.events[event]); !tag.empty()) {
        origin.site = origin.site.empty() ? tag : fmt::format("{}, at {}", tag, origin.site);
    }
    return origin.site.empty() ? Origin{std::string(kNoOwnFrame), ""} : origin;
}

template <class Visit>
void Origins::walk(TextId stack, Visit visit) {
    if (stack == TextId::None) {
        return;
    }
    const JsonValue& frames = *document_.parse(fmt::format(R"({{"":{}}})", trace_.text(stack))).begin();
    if (frames.type != JsonValue::Type::Array) {
        visit(frame_for(frames));
        return;
    }
    for (auto frame = frames.begin(); frame != frames.end() && visit(frame_for(*frame));) {
        ++frame;
    }
}

const Origin& Origins::of_stack(TextId stack) {
    const auto [entry, is_new] = stacks_.try_emplace(stack);
    if (is_new) {
        FrameChoice choice;
        walk(stack, [&](const NamedFrame& frame) { return choice.offer(frame); });
        entry->second = choice.origin();
    }
    return entry->second;
}

std::string Origins::outermost_forward(const Event& alloc) {
    const NamedFrame* outermost = nullptr;
    walk(trace_.detail(alloc).stack, [&](const NamedFrame& frame) {
        outermost = frame.is_forward ? &frame : outermost;
        return true;
    });
    return outermost != nullptr ? outermost->name : "";
}

std::vector<std::string> Origins::frames_of(const Event& alloc) {
    std::vector<std::string> telling;
    std::vector<std::string> noise;
    walk(trace_.detail(alloc).stack, [&](const NamedFrame& frame) {
        if (!frame.name.empty()) {
            (frame.role == FrameRole::Noise ? noise : telling).push_back(frame.name);
        }
        return true;
    });
    return telling.empty() ? noise : telling;
}

const NamedFrame& Origins::frame_for(const JsonValue& item) {
    if (item.is_plain_unsigned && item.number < header_frames_.size()) {
        std::optional<NamedFrame>& named = header_frames_[item.number];
        const FrameTable& table = trace_.header.frames;
        const FrameTable::Frame& frame = table.frames[item.number];
        return named ? *named
                     : named.emplace(name_frame(table.texts[frame.file], frame.line, table.texts[frame.function]));
    }
    auto known = inline_frames_.find(item.source);
    if (known == inline_frames_.end()) {
        known = inline_frames_.emplace(item.source, name_inline_frame(item)).first;
    }
    return known->second;
}

std::string Origins::phase_at(std::size_t event) {
    if (event < trace_.start_blocks) {
        return "allocated before the recording began";
    }
    const auto later = std::ranges::upper_bound(marks_, event);
    if (later == marks_.begin()) {
        return marks_.empty() ? "no stack or tag" : "allocated before the first mark";
    }
    const std::string name = trace_.text(trace_.events[*(later - 1)].name()).substr(0, kLongestName);
    const std::string family = mark_family(name);
    return fmt::format("allocated after '{}'", family_sizes_[family] > 1 ? family : name);
}

} // namespace allocsim
