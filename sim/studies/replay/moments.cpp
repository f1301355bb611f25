#include "sim/studies/replay/moments.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

std::vector<std::size_t> marks_named(const Trace& trace, std::string_view name) {
    std::vector<std::size_t> marks;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        if (const Event& event = trace.events[index]; event.op == Op::Mark && trace.text(event.name()) == name) {
            marks.push_back(index);
        }
    }
    return marks;
}

InputError unknown_mark(const Trace& trace, std::string_view name) {
    constexpr std::size_t kMostListed = 20;
    std::set<TextId> seen;
    std::vector<std::string> names;
    for (const Event& event : trace.events) {
        if (event.op == Op::Mark && seen.insert(event.name()).second && names.size() < kMostListed) {
            names.push_back(printable(trace.text(event.name())));
        }
    }
    if (names.empty()) {
        return InputError{in_quotes(name) + " is not an event's number, and the trace has no marks"};
    }
    const std::vector<std::string_view> valid(names.begin(), names.end());
    const std::size_t unlisted = seen.size() - names.size();
    return InputError{unknown_name("mark", name, valid) + (unlisted > 0 ? fmt::format(", and {} more", unlisted) : "")};
}

std::size_t find_moment(const Trace& trace, std::string_view wanted) {
    if (const std::optional<std::uint64_t> number = parse_digits(wanted)) {
        if (const std::size_t event = trace.event_numbered(*number); event < trace.events.size()) {
            return event;
        }
        const std::size_t events = trace.events.size() - trace.added_events.size() - trace.start_blocks;
        throw InputError(
            fmt::format("there is no event {}: the trace has {}, counted from 0", *number, count_of(events, "event")));
    }
    if (const std::vector<std::size_t> marks = marks_named(trace, wanted); !marks.empty()) {
        return marks.front();
    }
    const std::size_t at = wanted.rfind('@');
    const std::optional<std::uint64_t> ordinal =
        at != std::string_view::npos ? parse_digits(wanted.substr(at + 1)) : std::nullopt;
    const std::string_view name = ordinal ? wanted.substr(0, at) : wanted;
    const std::vector<std::size_t> marks = marks_named(trace, name);
    if (!ordinal || marks.empty()) {
        throw unknown_mark(trace, name);
    }
    if (*ordinal == 0 || *ordinal > marks.size()) {
        throw InputError(fmt::format("{} occurs {}; give from @1 to @{}", in_quotes(name),
                                     count_of(marks.size(), "time"), marks.size()));
    }
    return marks[*ordinal - 1];
}

} // namespace

std::vector<std::size_t> find_moments(const Trace& trace, const std::vector<std::string>& wanted) {
    std::set<std::size_t> moments;
    for (const std::string& text : wanted) {
        moments.insert(find_moment(trace, text));
    }
    return {moments.begin(), moments.end()};
}

} // namespace allocsim
