#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace allocsim {

/// Somewhere to write. Both methods throw MachineError.
class Output {
public:
    virtual ~Output() = default;

    virtual void write(std::string_view bytes) = 0;
    /// Completes the output. A file appears only now: without this call nothing is left of it.
    virtual void commit() = 0;
};

/// A file, or standard output for `-`; compressed if its name ends in `.gz` or `.zst`.
std::unique_ptr<Output> open_output(const std::string& path);

inline bool is_standard_output(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

/// The name in lower case, without the ending that selects a compression.
std::string without_compression_suffix(std::string_view path);

} // namespace allocsim
