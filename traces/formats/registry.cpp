#include "traces/formats/registry.hpp"

#include <fmt/format.h>

// One line a format. Where two claim a file, the earlier wins.
#define ALLOCSIM_FORMATS(FORMAT)                                                                                       \
    FORMAT(jsonl)                                                                                                      \
    FORMAT(atb)                                                                                                        \
    FORMAT(snapshot)                                                                                                   \
    FORMAT(kineto)                                                                                                     \
    FORMAT(xplane)                                                                                                     \
    FORMAT(xla_hlo)                                                                                                    \
    FORMAT(bfc_dump)                                                                                                   \
    FORMAT(rmm)                                                                                                        \
    FORMAT(intervals)

namespace allocsim {

#define ALLOCSIM_DECLARE_FORMAT(name) Format name##_format();
ALLOCSIM_FORMATS(ALLOCSIM_DECLARE_FORMAT)

std::span<const Format> formats() {
#define ALLOCSIM_LIST_FORMAT(name) name##_format(),
    static const std::array all{ALLOCSIM_FORMATS(ALLOCSIM_LIST_FORMAT)};
    return all;
}

const Format* format_by_suffix(std::string_view path) {
    const std::string name = without_compression_suffix(path);
    for (const Format& format : formats()) {
        if (std::ranges::any_of(format.suffixes, [&](std::string_view suffix) { return name.ends_with(suffix); })) {
            return &format;
        }
    }
    return nullptr;
}

std::string list_formats(std::string_view (*word)(const Format&), std::string_view conjunction) {
    std::string list;
    std::string_view last;
    for (const Format& format : formats()) {
        if (!word(format).empty()) {
            list.append(list.empty() ? "" : ", ").append(std::exchange(last, word(format)));
        }
    }
    return list.empty() ? std::string(last) : fmt::format("{} {} {}", list, conjunction, last);
}

} // namespace allocsim
