#pragma once

#include "traces/base/errors.hpp"

#include <memory>
#include <string>
#include <string_view>

namespace allocsim {

/// The reader of a pipe has gone, as `head` does. That needs no message.
class ClosedPipe : public MachineError {
public:
    using MachineError::MachineError;
};

/// Somewhere to write. Its methods throw MachineError.
class Output {
public:
    virtual ~Output() = default;

    virtual void write(std::string_view bytes) = 0;
    /// Optional, after the last write: does all of `commit` that can fail for lack of room.
    virtual void finish() {}
    /// Completes the output. A file appears only now: without this call nothing is left of it.
    virtual void commit() = 0;
};

/// Collects what is written, in memory.
class StringOutput final : public Output {
public:
    void write(std::string_view bytes) override { text += bytes; }
    void commit() override {}

    std::string text;
};

/// A file, or standard output for `-`; compressed if its name ends in `.gz` or `.zst`.
std::unique_ptr<Output> open_output(const std::string& path);

inline bool is_standard_output(std::string_view path) {
    return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

/// A file that the caller has opened. It is appended to, and never replaced.
inline bool names_descriptor(std::string_view path) {
    return is_standard_output(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
           path.starts_with("/proc/self/fd/");
}

/// The name in lower case, without the ending that selects a compression.
std::string without_compression_suffix(std::string_view path);

} // namespace allocsim
