#pragma once

#include "traces/formats/shared/start_state_json.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

// The header object: the first line of JSON Lines, and the first section of `.atb`.

/// Throws InputError, also for a newer version.
TraceHeader parse_header(const JsonValue& object);
std::string format_header(const TraceHeader& header, const StartBlockKeys& block_keys = {});

/// Throws InputError unless this program reads that version.
void check_version(std::string_view format, std::uint64_t version, std::uint64_t newest);

} // namespace allocsim
