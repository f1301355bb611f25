#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace allocsim {

/// Tells a file from others, whatever its spelling and its links.
struct FileIdentity {
    dev_t device = 0;
    ino_t inode = 0;
    /// Of a file that does not exist yet, instead.
    std::string future_path{};

    bool operator==(const FileIdentity&) const = default;

    // Each is empty for what any number may share, such as a terminal or `/dev/null`.

    static std::optional<FileIdentity> of_stream(int descriptor);
    /// `-` is standard input.
    static std::optional<FileIdentity> of_input(const std::string& path);
    /// `-` is standard output.
    static std::optional<FileIdentity> of_output(const std::string& path);
};

} // namespace allocsim
