#include "sim/cli/outputs/file_identity.hpp"

#include "traces/io/file_output.hpp"

#include <unistd.h>

namespace allocsim {
namespace {

std::optional<FileIdentity> identity_from(const struct stat& status) {
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISFIFO(status.st_mode)) {
        return FileIdentity{status.st_dev, status.st_ino};
    }
    return std::nullopt;
}

} // namespace

std::optional<FileIdentity> FileIdentity::of_stream(int descriptor) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 ? identity_from(status) : std::nullopt;
}

std::optional<FileIdentity> FileIdentity::of_input(const std::string& path) {
    if (path == "-") {
        return of_stream(STDIN_FILENO);
    }
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? identity_from(status) : std::nullopt;
}

std::optional<FileIdentity> FileIdentity::of_output(const std::string& path) {
    if (is_standard_output(path)) {
        return of_stream(STDOUT_FILENO);
    }
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? identity_from(status) : FileIdentity{.future_path = output_target(path)};
}

} // namespace allocsim
