#include "traces/io/second_reading.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

namespace allocsim {
namespace {

constexpr std::size_t kMostHeldForRereading = std::size_t{8} << 20U;

[[noreturn]] void refuse_temporary_file() {
    throw MachineError(fmt::format("cannot write a temporary file: {}; set TMPDIR to a folder with room, or give the "
                                   "file itself, decompressed",
                                   last_error()));
}

/// It has no name, so nothing is left of it however the program ends.
FileHandle open_nameless_file() {
    const char* folder = std::getenv("TMPDIR");
    std::string path = fmt::format("{}/allocsim-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    const int descriptor = mkstemp(path.data());
    FileHandle file(descriptor >= 0 && unlink(path.c_str()) == 0 ? fdopen(descriptor, "w+b") : nullptr);
    if (!file || std::setvbuf(file.get(), nullptr, _IONBF, 0) != 0) {
        refuse_temporary_file();
    }
    return file;
}

} // namespace

void SecondReading::keep(std::uint64_t length) {
    if (file_ != nullptr && !temporary_) {
        stretches_.push_back({input_.position(), length});
        return;
    }
    while (length > 0 && (!input_.window().empty() || input_.extend())) {
        const std::string_view piece = input_.window().substr(0, length);
        copy(piece);
        input_.consume(piece.size());
        length -= piece.size();
    }
}

void SecondReading::copy(std::string_view bytes) {
    if (held_.size() < kMostHeldForRereading) {
        held_ += bytes;
        return;
    }
    if (!temporary_) {
        temporary_ = open_nameless_file();
        file_ = temporary_.get();
        stretches_.emplace_back();
    }
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
        refuse_temporary_file();
    }
    stretches_.back().length += bytes.size();
}

std::size_t SecondReading::read(std::span<char> buffer) {
    std::size_t filled = held_.copy(buffer.data(), buffer.size(), held_read_);
    held_read_ += filled;
    while (filled < buffer.size() && !stretches_.empty()) {
        Stretch& next = stretches_.front();
        const std::size_t wanted = std::min<std::uint64_t>(buffer.size() - filled, next.length);
        const ssize_t count = pread(fileno(file_), buffer.data() + filled, wanted, static_cast<off_t>(next.offset));
        if (count < 0 || (count == 0 && wanted > 0)) {
            throw SourceError(fmt::format("cannot read it again at byte {}: {}", next.offset,
                                          count < 0 ? last_error() : "it has become shorter"));
        }
        const auto length = static_cast<std::size_t>(count);
        filled += length;
        next = {next.offset + length, next.length - length};
        if (next.length == 0) {
            stretches_.pop_front();
        }
    }
    return filled;
}

} // namespace allocsim
