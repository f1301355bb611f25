#pragma once

#include "traces/base/errors.hpp"

#include <memory>
#include <span>

namespace allocsim {

/// Undoes one kind of compression.
class Decoder {
public:
    virtual ~Decoder() = default;

    /// Advances both spans, and returns whether a frame has just ended. Throws InputError.
    virtual bool decode(std::span<char>& input, std::span<char>& output) = 0;
    [[nodiscard]] virtual std::string_view name() const = 0;

    [[noreturn]] void refuse_as_damaged(std::string_view cause) const;
};

/// The number of first bytes that tell a compression.
inline constexpr std::size_t kArchiveMagicLength = 10;

/// Whether the bytes start like gzip, zstd, xz or bzip2.
bool is_archive(std::string_view start);

/// For bytes that start like an archive.
std::unique_ptr<Decoder> make_decoder(std::string_view start);

} // namespace allocsim
