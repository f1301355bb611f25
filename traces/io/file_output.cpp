#include "traces/io/file_output.hpp"

#include "traces/support/errors.hpp"
#include "traces/support/text.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

bool names_descriptor(std::string_view path) {
    return path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

} // namespace

FileOutput::FileOutput(const std::string& path)
    : name_(is_standard_output(path) ? "standard output" : printable(path)) {
    if (is_standard_output(path)) {
        return;
    }
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (names_descriptor(path) || (fs::exists(status) && !fs::is_regular_file(status))) {
        owned_.reset(std::fopen(path.c_str(), "ab"));
    } else {
        target_ = fs::exists(status) ? fs::canonical(path) : fs::absolute(path, ignored);
        partial_ = target_.parent_path() / fmt::format(".{:.100}.{}.part", target_.filename().string(), getpid());
        open_partial();
    }
    file_ = owned_.get();
    check(file_ != nullptr);
    if (!target_.empty() && fs::exists(status)) {
        fs::permissions(unnamed_.empty() ? partial_ : fs::path(unnamed_), status.permissions(), ignored);
    }
}

FileOutput::~FileOutput() {
    std::error_code ignored;
    fs::remove(partial_, ignored);
}

void FileOutput::open_partial() {
#ifdef O_TMPFILE
    // A file without a name leaves nothing behind even if the process is killed. Not every file system has them.
    const int descriptor =
        access("/proc/self/fd", X_OK) == 0 ? open(partial_.parent_path().c_str(), O_TMPFILE | O_WRONLY, 0666) : -1;
    if (descriptor >= 0) {
        unnamed_ = fmt::format("/proc/self/fd/{}", descriptor);
        owned_.reset(fdopen(descriptor, "wb"));
        return;
    }
#endif
    owned_.reset(std::fopen(partial_.c_str(), "wb"));
}

void FileOutput::write(std::string_view bytes) {
    check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void FileOutput::commit() {
    check(std::fflush(file_) == 0);
    check(unnamed_.empty() || linkat(AT_FDCWD, unnamed_.c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    check(!owned_ || std::fclose(owned_.release()) == 0);
    check(partial_.empty() || std::rename(partial_.c_str(), target_.c_str()) == 0);
}

void FileOutput::check(bool succeeded) const {
    if (!succeeded) {
        throw MachineError(fmt::format("cannot write {}: {}", name_, last_error()));
    }
}

} // namespace allocsim
