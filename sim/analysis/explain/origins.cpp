#include "sim/analysis/explain/origins.hpp"

#include "sim/analysis/explain/bare_backward.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

constexpr std::string_view kBackwardSite = "the backward pass";

/// Takes a stack's frames, innermost first, and keeps those that say most.
class FrameChoice {
public:
    explicit FrameChoice(std::span<const NamedFrame* const> frames) {
        for (const NamedFrame* frame : frames) {
            const NamedFrame*& kept = by_role_.at(raw(frame->role));
            // An operator's insides are other operators, and the outermost is the one that was called.
            if (kept == nullptr || frame->role == FrameRole::Operator) {
                kept = frame;
            }
            if (frame->role == FrameRole::Own) {
                break;
            }
        }
    }

    /// The frame that names the site; null if none does.
    [[nodiscard]] const NamedFrame* site() const {
        const auto* best = std::ranges::find_if(by_role_, [](const NamedFrame* frame) { return frame != nullptr; });
        return best != by_role_.end() ? *best : nullptr;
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
            return {std::string(kBackwardSite), (*best)->name.empty() ? via : (*best)->name};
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

Origins::Origins(const Trace& trace) : trace_(trace), stacks_(trace) {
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
    const Event& alloc = trace_.events[event];
    Origin origin =
        is_bare_backward(event) ? Origin{std::string(kBackwardSite), ""} : of_stack(trace_.detail(alloc).stack);
    if (const std::string tag = tag_of(alloc); !tag.empty()) {
        origin.site = origin.site.empty() ? tag : fmt::format("{}, at {}", tag, origin.site);
    }
    if (origin.site.empty()) {
        origin.site = is_labelled(alloc) ? kNoOwnFrame : phase_at(event);
    }
    return origin;
}

bool Origins::is_bare_backward(std::size_t event) {
    return trace_.detail(trace_.events[event]).stack == TextId::None && event >= bare_backward_from();
}

std::size_t Origins::bare_backward_from() {
    if (!bare_backward_from_) {
        bare_backward_from_ = find_bare_backward(trace_, stacks_).value_or(kMaxEvents);
    }
    return *bare_backward_from_;
}

const Origin& Origins::of_stack(TextId stack) {
    const auto [entry, is_new] = origins_.try_emplace(stack);
    if (is_new) {
        entry->second = FrameChoice(stacks_.frames(stack)).origin();
    }
    return entry->second;
}

std::string Origins::outermost_forward(const Event& alloc) {
    const NamedFrame* outermost = nullptr;
    for (const NamedFrame* frame : stacks_.frames(trace_.detail(alloc).stack)) {
        outermost = frame->is_forward ? frame : outermost;
    }
    return outermost != nullptr ? outermost->name : "";
}

std::vector<std::string> Origins::frames_of(TextId stack, From from) {
    const std::vector<const NamedFrame*> frames = stacks_.telling_frames(stack);
    std::vector<std::string> names;
    for (auto frame = from == From::Site ? std::ranges::find(frames, FrameChoice(frames).site()) : frames.begin();
         frame != frames.end(); ++frame) {
        names.push_back((*frame)->name);
    }
    return names;
}

std::string Origins::phase_at(std::size_t event) {
    if (event < trace_.start_blocks) {
        return "allocated before the recording began";
    }
    const auto later = std::ranges::upper_bound(marks_, event);
    if (later == marks_.begin()) {
        return std::string(marks_.empty() ? kUnlabelledSite : "allocated before the first mark");
    }
    const std::string name = trace_.text(trace_.events[*(later - 1)].name()).substr(0, kLongestName);
    const std::string family = mark_family(name);
    return fmt::format("allocated after '{}'", family_sizes_[family] > 1 ? family : name);
}

} // namespace allocsim
