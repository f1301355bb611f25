#include "traces/formats/detect_csv.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/rmm/rmm_log.hpp"
#include "traces/io/text/lines.hpp"

#include <fmt/format.h>

namespace allocsim {

std::optional<Format> find_csv_format(std::string_view text) {
    constexpr std::string_view kShortestHeader = "id,end,size";
    for (std::uint64_t number = 1; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
        if (trim(line).size() < kShortestHeader.size()) {
            continue;
        }
        try {
            if (starts_rmm_log(line)) {
                return Format::RmmLog;
            }
            if (is_intervals_header(line)) {
                return Format::Intervals;
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("line {}", number), error);
        }
    }
    return std::nullopt;
}

void refuse_unknown_table(std::string_view text) {
    std::uint64_t number = 0;
    std::string_view line;
    for (; line.empty() && !text.empty(); ++number) {
        line = trim(take_line(text));
    }
    if (line.find_first_of(",;\t") != std::string_view::npos && line.find_first_of("{[") == std::string_view::npos) {
        throw InputError(fmt::format("line {}: {} is not a CSV header that allocsim knows; start with "
                                     "id,lower,upper,size or with RMM's Thread,Time,Action,Pointer,Size,Stream",
                                     number, in_quotes(line)));
    }
}

} // namespace allocsim
