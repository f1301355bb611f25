#include "traces/io/text/lines.hpp"

#include "traces/io/text/text_limits.hpp"

#include <algorithm>

namespace allocsim {

std::string_view take_line(std::string_view& text) {
    const std::string_view line(text.begin(),
                                std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

std::optional<std::string_view> LineReader::next() {
    std::string_view rest = input_.window();
    std::string_view line = take_line(rest);
    // A line that reaches the window's end may go on, or be between its CR and its LF.
    for (bool more = true; more && rest.empty() && line.size() <= kLineLimits.bytes; line = take_line(rest)) {
        more = input_.extend();
        rest = input_.window();
    }
    check_line_length(number_ + 1, line, kLineLimits);
    const std::size_t length = input_.window().size() - rest.size();
    if (length == 0) {
        return std::nullopt;
    }
    input_.consume(length);
    ++number_;
    is_terminated_ = length > line.size();
    const std::size_t zero = zeros_ == Zeros::AreDamage ? line.find('\0') : std::string_view::npos;
    ends_in_zeros_ = zero != std::string_view::npos;
    if (ends_in_zeros_ && (!rest.empty() || line.find_first_not_of('\0', zero) != std::string_view::npos)) {
        throw InputError(line_place(number_) + ": it has zeros, as a crash leaves where data was lost; record the file "
                                               "again, or keep only the lines above");
    }
    is_terminated_ = is_terminated_ && !ends_in_zeros_;
    return line.substr(0, zero);
}

std::string cut_off_warning(std::uint64_t line) {
    return line_place(line) + ", the last of the recording, is cut off and was dropped";
}

} // namespace allocsim
