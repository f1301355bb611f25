#include "traces/formats/kineto/calls.hpp"

#include "traces/base/text.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

/// Bounds the work for each alloc, however deeply a file nests its calls.
constexpr std::size_t kMostProfileFrames = 256;

} // namespace

ProfileCalls::Thread ProfileCalls::thread_named(std::string_view name) {
    auto known = threads_.find(name);
    if (known == threads_.end()) {
        known = threads_.emplace(name, static_cast<Thread>(calls_.size())).first;
        calls_.emplace_back();
    }
    return known->second;
}

void ProfileCalls::add_call(Thread thread, Call call, std::string_view text) {
    call.text = &*texts_.emplace(is_valid_utf8(text) ? std::string(text) : printable(text)).first;
    calls_[thread].push_back(call);
}

void ProfileCalls::add(Thread thread, Nanos start, Nanos end, std::string_view frame) {
    add_call(thread, {start, end}, frame);
}

void ProfileCalls::add_with_stack(Thread thread, Nanos start, Nanos end, std::string_view frames) {
    std::size_t kept = 0;
    for (std::size_t count = 0; count < kMostProfileFrames && kept < frames.size(); ++count) {
        kept = std::min(frames.find(';', kept), frames.size() - 1) + 1;
    }
    add_call(thread, {.start = start, .end = end, .is_whole_stack = true}, frames.substr(0, kept));
}

void ProfileCalls::finish() {
    for (std::vector<Call>& calls : calls_) {
        std::ranges::stable_sort(
            calls, [](const Call& a, const Call& b) { return a.start != b.start ? a.start < b.start : a.end > b.end; });
    }
}

ProfileCalls::Reader::Reader(const ProfileCalls& calls, TraceBuilder& builder)
    : calls_(calls), builder_(builder), texts_(builder.header().frames), cursors_(calls.calls_.size()) {}

TextId ProfileCalls::Reader::stack_at(Thread thread, Nanos time) {
    const std::vector<Call>& calls = calls_.calls_[thread];
    auto& [next, open] = cursors_[thread];
    const auto close_before = [&calls, &ongoing = open](Nanos limit) {
        while (!ongoing.empty() && calls[ongoing.back()].end < limit) {
            ongoing.pop_back();
        }
    };
    for (; next < calls.size() && calls[next].start <= time; ++next) {
        // One that ends just as this begins is not its caller.
        close_before(std::min(saturating_add(calls[next].start, Nanos{1}), calls[next].end));
        open.push_back(next);
    }
    close_before(time);
    std::vector<std::uint32_t> stack;
    bool has_whole_stack = false;
    for (std::size_t depth = 0; depth < std::min(open.size(), kMostProfileFrames); ++depth) {
        const Call& call = calls[open[open.size() - 1 - depth]];
        if (!call.is_whole_stack) {
            stack.push_back(position_of(*call.text));
        } else if (!std::exchange(has_whole_stack, true)) {
            for (const std::string_view frame : split_at(*call.text, ';')) {
                stack.push_back(position_of(frame));
            }
        }
    }
    return stack.empty() ? TextId::None : builder_.text(fmt::format("[{}]", fmt::join(stack, ",")));
}

std::uint32_t ProfileCalls::Reader::position_of(std::string_view frame) {
    std::vector<FrameTable::Frame>& frames = builder_.header().frames.frames;
    const auto [entry, is_new] = positions_.try_emplace(frame, static_cast<std::uint32_t>(frames.size()));
    if (is_new) {
        constexpr std::string_view kAfterLine = "): ";
        const std::size_t close = frame.rfind(kAfterLine);
        const std::size_t open = close != std::string_view::npos ? frame.rfind('(', close) : close;
        const std::optional<std::uint64_t> line =
            open != std::string_view::npos ? parse_digits(frame.substr(open + 1, close - open - 1)) : std::nullopt;
        frames.push_back({texts_.add(std::string(line ? frame.substr(0, open) : "")),
                          texts_.add(std::string(line ? frame.substr(close + kAfterLine.size()) : frame)),
                          FrameTable::line_number(line.value_or(0))});
    }
    return entry->second;
}

} // namespace allocsim
