#include "traces/io/file_output.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

/// The time tells apart processes of one number, as containers have.
fs::path partial_name(const fs::path& target) {
    return target.parent_path() / fmt::format(".{}.{}-{:x}.part", target.stem().string().substr(0, 100), getpid(),
                                              std::chrono::steady_clock::now().time_since_epoch().count());
}

std::string_view write_remedy(int error) {
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return "; free some space, or write elsewhere";
    case EFBIG:
        return "; raise the limit on a file's size (ulimit -f), or write elsewhere";
    case ENOENT:
        return "; make its folder first";
    case EBADF:
        return "; it is closed, or open only for reading";
    default:
        return "";
    }
}

} // namespace

fs::path output_target(const std::string& path) {
    constexpr int kMostLinks = 40;
    std::error_code ignored;
    fs::path target = fs::absolute(path, ignored);
    for (int links = 0; links < kMostLinks && fs::is_symlink(target, ignored); ++links) {
        target = target.parent_path() / fs::read_symlink(target, ignored);
    }
    const fs::path folder = fs::canonical(target.parent_path(), ignored);
    return folder.empty() ? target : folder / target.filename();
}

void refuse_protected(const std::string& path) {
    std::error_code missing;
    const fs::file_status status = fs::status(path, missing);
    if (fs::is_regular_file(status) && ((status.permissions() & fs::perms::owner_write) == fs::perms::none ||
                                        (access(path.c_str(), W_OK) != 0 && errno == EACCES))) {
        throw InputError(printable(path) + " is write-protected; choose another name, or make it writable first");
    }
}

FileOutput::FileOutput(const std::string& path)
    : name_(is_standard_output(path) ? "standard output" : printable(path)) {
    if (is_standard_output(path)) {
        return;
    }
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error == std::errc::filename_too_long) { // Else only the rename would fail, after all the work.
        errno = error.value();
        check(false);
    }
    if (names_descriptor(path) || (fs::exists(status) && !fs::is_regular_file(status))) {
        owned_.reset(std::fopen(path.c_str(), "abe"));
    } else {
        refuse_protected(path);
        target_ = output_target(path);
        partial_ = partial_name(target_);
        leftover_.emplace([this] { unlink(partial_.c_str()); });
        open_partial();
    }
    file_ = owned_.get();
    check(file_ != nullptr);
    if (!target_.empty() && fs::exists(status)) {
        fs::permissions(unnamed_.empty() ? partial_ : fs::path(unnamed_), status.permissions(), error);
    }
}

FileOutput::~FileOutput() {
    if (!partial_.empty()) {
        unlink(partial_.c_str());
    }
}

void FileOutput::open_partial() {
#ifdef O_TMPFILE
    // A file without a name leaves nothing behind even if the process is killed. Not every file system has them.
    const int descriptor = access("/proc/self/fd", X_OK) == 0
                               ? open(partial_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                               : -1;
    if (descriptor >= 0) {
        unnamed_ = fmt::format("/proc/self/fd/{}", descriptor);
        owned_.reset(fdopen(descriptor, "wb"));
        return;
    }
#endif
    owned_.reset(std::fopen(partial_.c_str(), "wbxe"));
}

void FileOutput::write(std::string_view bytes) {
    check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void FileOutput::finish() {
    if (file_ == nullptr) {
        return;
    }
    check(std::fflush(std::exchange(file_, nullptr)) == 0);
    check(unnamed_.empty() || linkat(AT_FDCWD, unnamed_.c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    check(!owned_ || std::fclose(owned_.release()) == 0);
}

void FileOutput::commit() {
    finish();
    check(partial_.empty() || std::rename(partial_.c_str(), target_.c_str()) == 0);
}

void FileOutput::check(bool succeeded) const {
    if (succeeded) {
        return;
    }
    const int error = errno;
    const std::string message = fmt::format("cannot write {}: {}{}", name_, last_error(), write_remedy(error));
    if (error == EPIPE) {
        throw ClosedPipe(message);
    }
    throw MachineError(message);
}

} // namespace allocsim
