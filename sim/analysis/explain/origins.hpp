#pragma once

#include "sim/analysis/explain/explanation.hpp"
#include "sim/analysis/explain/stacks.hpp"

#include <map>

namespace allocsim {

inline constexpr std::string_view kUnlabelledSite = "no stack or tag";
inline constexpr std::string_view kNoOwnFrame = "inside the framework, with no frame of the program";

/// A mark's name with `N` for each number, which the marks of one kind of step share.
std::string mark_family(std::string_view name);

/// Names the origins of a trace's allocs. A stack is parsed only when it is first asked for.
class Origins {
public:
    explicit Origins(const Trace& trace);

    /// The positions of the marks, rising.
    [[nodiscard]] const std::vector<std::size_t>& marks() const { return marks_; }
    [[nodiscard]] bool is_labelled(const Event& alloc) const {
        return trace_.detail(alloc).stack != TextId::None || trace_.detail(alloc).tag != TextId::None;
    }

    /// An alloc's site starts with this.
    [[nodiscard]] std::string tag_of(const Event& alloc) const {
        return trace_.text(trace_.detail(alloc).tag).substr(0, kLongestName);
    }
    /// Of the alloc at that position.
    Origin of(std::size_t event);
    /// The same, but with no size as its `via`: what all allocs with its stack and tag, or of its phase, share.
    Origin shared_by(std::size_t event);
    /// Calls `visit(site, position)` for each alloc, with the Site that `find(position)` gives. Naming a site is slow,
    /// so it asks only once for each stack and tag or, for allocs with neither, once after each mark.
    template <class Site, class Find, class Visit>
    void for_each_alloc(Find find, Visit visit) {
        std::vector<Site*> by_detail(trace_.details.size());
        Site* of_phase = nullptr;
        const std::size_t backward_from = bare_backward_from();

        for (std::size_t index = 0; index < trace_.events.size(); ++index) {
            const Event& event = trace_.events[index];
            if (event.op == Op::Mark || index == trace_.start_blocks || index == backward_from) {
                of_phase = nullptr;
            }
            if (index == backward_from) {
                std::ranges::fill(by_detail, nullptr);
            }
            if (event.op == Op::Alloc) {
                Site*& site = is_labelled(event) ? by_detail[event.detail] : of_phase;
                site = site != nullptr ? site : &find(index);
                visit(*site, index);
            }
        }
    }

    /// The line of the outermost module's `forward` that the alloc was made under; empty if there is none.
    std::string outermost_forward(const Event& alloc);
    enum class From : bool { Innermost, Site };
    /// The stack's telling frames, innermost first.
    std::vector<std::string> frames_of(TextId stack, From from = From::Innermost);
    /// Whether the alloc at that position has no stack because the backward pass made it.
    bool is_bare_backward(std::size_t event);
    Stacks& stacks() { return stacks_; }

private:
    const Origin& of_stack(TextId stack);
    std::size_t bare_backward_from();

    std::string phase_at(std::size_t event);

    const Trace& trace_;
    std::vector<std::size_t> marks_;
    /// How many different names each family has.
    std::map<std::string, std::size_t> family_sizes_;
    Stacks stacks_;
    std::map<TextId, Origin> origins_;
    std::optional<std::size_t> bare_backward_from_;
};

} // namespace allocsim
