#include "traces/io/json/json_stream.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_scanner.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

/// The scanner looks past a quote to judge it, so its answer is sure only with some text behind the value.
constexpr std::size_t kLookahead = 1024;

} // namespace

bool JsonStream::skip_space() {
    do {
        const std::string_view window = input_.window();
        const std::string_view passed =
            window.substr(0, window.find_first_not_of(" \t\r\n", std::exchange(handed_out_, 0)));
        line_ += static_cast<std::uint64_t>(std::ranges::count(passed, '\n'));
        input_.consume(passed.size());
    } while (input_.window().empty() && input_.extend());
    return !input_.window().empty();
}

bool JsonStream::accept(char punctuation) {
    if (!skip_space()) {
        fail_truncated();
    }
    handed_out_ = input_.window().front() == punctuation ? 1 : 0;
    return handed_out_ == 1;
}

void JsonStream::expect(char punctuation) {
    if (!accept(punctuation)) {
        throw InputError(fmt::format("{}: malformed JSON: expected '{}' but found {}", place(), punctuation,
                                     in_quotes(input_.window().substr(0, 20))));
    }
}

std::string_view JsonStream::value() {
    skip_space();
    std::optional<std::size_t> length = json_value_length(input_.window());
    while ((!length || *length + kLookahead > input_.window().size()) && input_.extend()) {
        length = json_value_length(input_.window());
    }
    if (!length) {
        at_place(place(), [&] { check_json_limits(input_.window(), kHeaderLimits); });
        fail_truncated();
    }
    if (*length == 0) {
        throw InputError(place() + ": malformed JSON: a value is missing; look for stray quotes in a name before it");
    }
    handed_out_ = *length;
    return input_.window().substr(0, *length);
}

bool JsonStream::is_at_end() {
    while (skip_space()) {
        if (input_.window().substr(0, 1).find_first_of("#/`") != 0) {
            return false;
        }
        input_.extend_to(kLookahead);
        std::string_view rest = input_.window();
        const std::string_view line = take_line(rest);
        if (!is_comment(line)) {
            return false;
        }
        handed_out_ = line.size();
    }
    return true;
}

void JsonStream::expect_end() {
    if (!is_at_end()) {
        throw InputError(place() + ": malformed JSON: more text follows the end; keep one recording to a file");
    }
}

std::string JsonStream::place() const { return fmt::format("line {} (byte {})", line_, input_.position()); }

void JsonStream::fail_truncated() const {
    throw InputError(place() + ": the JSON is truncated: the file ends before all is closed; export it again");
}

} // namespace allocsim
