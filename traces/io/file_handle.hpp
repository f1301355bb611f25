#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

namespace allocsim {

struct FileCloser {
    // A writer that cares about the result closes the file itself.
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

/// What `errno` says.
inline std::string last_error() { return std::generic_category().message(errno); }

} // namespace allocsim
