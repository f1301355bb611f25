#pragma once

#include "traces/io/json/json_value.hpp"
#include "traces/model/start_state.hpp"

#include <functional>

namespace allocsim {

inline constexpr std::string_view kStartStateKey = "start_state";

/// Throws InputError.
StartState parse_start_state(const JsonValue& object);

/// Calls `visit` with the object of each block of a start state that has been parsed.
void for_each_start_block(const JsonValue& object, const std::function<void(const JsonValue&)>& visit);

/// Gives a block's members, each after a comma, by the block's position among all.
using StartBlockKeys = std::function<std::string(std::size_t)>;

/// A block has `length`, and then `keys`, which include `addr`; without them it has just those two.
std::string format_start_state(const StartState& start, const StartBlockKeys& keys);

} // namespace allocsim
