#include "traces/formats/csv/detect_csv.hpp"

#include "traces/formats/csv/intervals.hpp"
#include "traces/formats/csv/lines.hpp"
#include "traces/formats/csv/rmm_log.hpp"
#include "traces/support/text.hpp"

#include <fmt/format.h>

#include <utility>

namespace allocsim {
namespace {

constexpr std::string_view kHowToLog = "record the event log, with rmm.reinitialize(logging=True, log_file_name=...) "
                                       "or a logging_resource_adaptor";

bool is_rmm_2019_header(std::string_view line) {
    const std::string lower = to_lower(line);
    return lower.find("event type") != std::string::npos && lower.find("size (bytes)") != std::string::npos;
}

} // namespace

std::optional<Format> find_csv_format(std::string_view text) {
    for (std::uint64_t number = 1; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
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

void refuse_csv_look_alikes(std::string_view text) {
    std::string unknown_table;
    bool is_first = true;
    for (std::uint64_t number = 1; !text.empty(); ++number) {
        const std::string_view line = trim(take_line(text));
        if (line.find("RMM LOG BEGIN") != std::string_view::npos) {
            throw InputError(
                fmt::format("line {}: this is RMM's debug log, which cannot be replayed; {}", number, kHowToLog));
        }
        if (is_rmm_2019_header(line)) {
            throw InputError(fmt::format("line {}: this is the log that RMM wrote in 2019, which allocsim does not "
                                         "read; with a later RMM, {}",
                                         number, kHowToLog));
        }
        if (!line.empty() && std::exchange(is_first, false) && line.find_first_of(",;\t") != std::string_view::npos &&
            line.find_first_of("{[") == std::string_view::npos) {
            unknown_table = fmt::format("line {}: {} is not a CSV header that allocsim knows; start with "
                                        "id,lower,upper,size or with RMM's Thread,Time,Action,Pointer,Size,Stream",
                                        number, in_quotes(line));
        }
    }
    if (!unknown_table.empty()) {
        throw InputError(unknown_table);
    }
}

} // namespace allocsim
