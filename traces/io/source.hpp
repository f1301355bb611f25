#pragma once

#include "traces/base/errors.hpp"
#include "traces/base/progress.hpp"

#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace allocsim {

/// The bytes themselves could not be had: a failed read, or a damaged archive.
class SourceError : public InputError {
public:
    using InputError::InputError;
};

/// `work()`, with `position()` in front of any InputError. A SourceError has a position of its own, and passes.
template <class Position, class Work>
decltype(auto) at_position(Position position, Work work) {
    try {
        return work();
    } catch (const SourceError&) {
        throw;
    } catch (const InputError& error) {
        throw InputError(position(), error);
    }
}

class Source {
public:
    virtual ~Source() = default;

    /// Fills `buffer`, except at the end, and returns the number of bytes. Throws SourceError.
    virtual std::size_t read(std::span<char> buffer) = 0;
    [[nodiscard]] virtual bool is_compressed() const { return false; }
    /// The file, if these are its bytes as they are and it can be read in any order.
    [[nodiscard]] virtual std::FILE* seekable_file() const { return nullptr; }
    /// The size of the file that they come from; of a pipe, so far.
    [[nodiscard]] virtual std::uint64_t stored_bytes() const { return 0; }
};

/// The content of a file, or of standard input for `-`. It is `decompressed`.
std::unique_ptr<Source> open_source(const std::string& path, Progress progress);

/// Recognises gzip, zstd, xz and bzip2, and undoes them.
std::unique_ptr<Source> decompressed(std::unique_ptr<Source> source);

/// Throws InputError if `size` bytes are more than `stored` bytes of that kind of archive may hold.
void check_expansion(std::string_view kind, std::uint64_t size, std::uint64_t stored);

/// A path as messages and reports show it.
std::string input_name(const std::string& path);

} // namespace allocsim
