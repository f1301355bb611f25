#pragma once

#include <string>
#include <vector>

namespace allocsim {

/// Whether it has `*`, `?` or `[`, and no file has that very name.
bool is_glob(const std::string& path);

/// The files that match, in order of their bytes. `**` is any number of folders, but no link to one. A wildcard does
/// not match a leading dot. Throws InputError for a folder that cannot be listed.
std::vector<std::string> expand_glob(const std::string& pattern);

} // namespace allocsim
