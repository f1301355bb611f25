#include "sim/studies/diff/place.hpp"

#include "traces/base/text.hpp"

#include <algorithm>

namespace allocsim::diff {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Whether it ends like `train.py` or `<string>`, and not like `cuda` or `1.5`.
bool ends_like_a_file(std::string_view text) {
    const std::size_t dot = text.find_last_not_of(kLetters);
    return text.ends_with('>') || (dot < text.size() - 1 && text[dot] == '.');
}

Place place_in(std::string_view path, std::uint64_t line, std::string_view rest) {
    const std::size_t base = path.find_last_of("/\\") + 1;
    return {std::string(path.substr(0, base)), std::string(path.substr(base)), line, std::string(rest)};
}

} // namespace

Place Place::of(std::string_view name) {
    for (std::size_t at = 1; at < name.size(); ++at) {
        for (const std::string_view lead : {":", "(", "\", line "}) {
            if (!name.substr(at).starts_with(lead) || !ends_like_a_file(name.substr(0, at))) {
                continue;
            }
            const std::string_view after = name.substr(at + lead.size());
            const std::size_t digits = std::min(after.find_first_not_of("0123456789"), after.size());
            if (const std::optional<std::uint64_t> line = parse_digits(after.substr(0, digits))) {
                return place_in(name.substr(0, at), *line, after.substr(digits));
            }
        }
    }
    const std::string_view path = name.substr(0, name.find(" ("));
    if (!path.empty() && path.find_first_of("/\\") != std::string_view::npos && ends_like_a_file(path)) {
        return place_in(path, 0, name.substr(path.size()));
    }
    return {.rest = std::string(name)};
}

} // namespace allocsim::diff
