#include "traces/io/text/preamble.hpp"

#include "traces/base/text.hpp"
#include "traces/io/text/lines.hpp"

namespace allocsim {

bool is_comment(std::string_view line) {
    line = trim(line);
    return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

bool starts_list_of_objects(std::string_view text) {
    const std::size_t next = text.starts_with('[') ? text.find_first_not_of(" \t\r\n", 1) : std::string_view::npos;
    return next != std::string_view::npos && text[next] == '{';
}

std::optional<Preamble> find_preamble(std::string_view text) {
    Preamble preamble;
    for (std::string_view rest = text; !rest.empty(); ++preamble.lines) {
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
        if (rest.starts_with('{') || starts_list_of_objects(rest)) {
            preamble.length = text.size() - rest.size();
            return preamble;
        }
        const std::string_view line = take_line(rest);
        if (line.empty() || is_comment(line)) {
            continue;
        }
        if (line.find_first_of("{}") != std::string_view::npos || line.find("\":") != std::string_view::npos ||
            line.starts_with("[[")) {
            break;
        }
        ++preamble.titles;
    }
    return std::nullopt;
}

Preamble skip_preamble(Input& input) {
    input.extend_to(Input::kHeadLength);
    const Preamble preamble = find_preamble(input.window()).value_or(Preamble{});
    input.consume(preamble.length);
    return preamble;
}

} // namespace allocsim
