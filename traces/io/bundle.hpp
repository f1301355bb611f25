#pragma once

#include "traces/io/input.hpp"

#include <functional>

namespace allocsim {

/// Whether the bytes start like a bundle of files: a zip or a tar.
bool is_bundle(std::string_view head);

/// Calls `visit(path, content)` for each file in an unread bundle, and in the bundles inside it, with any compression
/// undone. An error gets the path in front. Throws InputError, also for damage and past the limits.
void for_each_bundled_file(Input& bundle, const std::function<void(const std::string&, Input&)>& visit);

} // namespace allocsim
