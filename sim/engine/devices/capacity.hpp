#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A capacity or a page size. Throws InputError.
Bytes parse_device_size(std::string_view text);

/// What a strategy has of a device of the given size, or of the trace's own. Throws InputError if the trace's baseline
/// does not fit.
Bytes usable_capacity(const TraceHeader& header, std::optional<Bytes> given);

} // namespace allocsim
