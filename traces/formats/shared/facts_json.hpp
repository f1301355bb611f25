#pragma once

#include "traces/io/json/json_value.hpp"
#include "traces/model/allocator_facts.hpp"

namespace allocsim {

/// The header's key.
inline constexpr std::string_view kFactsKey = "allocator_facts";

/// Throws InputError.
AllocatorFacts parse_facts(const JsonValue& object);

std::string format_facts(const AllocatorFacts& facts);

} // namespace allocsim
