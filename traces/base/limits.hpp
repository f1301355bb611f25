#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// How far an input may go, so that a wrong or hostile one is refused before it takes the machine.
// docs/reference/limits.md states the same figures. The number of events is `kMaxEvents`, which the layout of a Trace
// sets.

namespace allocsim {

/// What one piece of text, which is held and parsed whole, may have.
struct TextLimits {
    std::size_t bytes;
    /// JSON values or CSV fields. Each costs far more memory than its text.
    std::size_t values;
    unsigned nesting;
};

/// An event's line, a CSV row, or a memory event of a profile.
inline constexpr TextLimits kLineLimits{.bytes = std::size_t{64} << 20U, .values = 4'000'000, .nesting = 200};
/// A trace's header, any other value of a profile, a pickled string, or a whole suite, results or cost file.
/// A start block lies five levels down in the header, and may hold whatever an event may.
inline constexpr TextLimits kHeaderLimits{
    .bytes = std::size_t{512} << 20U, .values = 64'000'000, .nesting = kLineLimits.nesting + 5};

/// Titles, or a job's other output, above the first event or row.
inline constexpr std::size_t kLongestPreamble = std::size_t{16} << 20U;

/// A job's output above an allocator's dump, which is searched without being held.
inline constexpr std::uint64_t kLongestSearch = std::uint64_t{1} << 30U;

/// Protobuf writes no longer message.
inline constexpr std::uint64_t kLongestProtoMessage = std::uint64_t{1} << 31U;
inline constexpr std::size_t kMostProfiledThreads = 1'000'000;
/// A longer name in a file of XLA's is cut, since many blocks may repeat it.
inline constexpr std::size_t kLongestLabel = 1000;

/// In a trace, and so also the pairs in a frontier.
inline constexpr std::size_t kMostQueues = 1'000'000;

inline constexpr std::size_t kDeepestPickle = 100;
/// So that a value that names an object fits in 32 bits, as the parser's memo needs.
inline constexpr std::size_t kMostPickleObjects = std::size_t{1} << 29U;
/// Objects that wait to be stored in others.
inline constexpr std::size_t kMostOnPickleStack = std::size_t{1} << 24U;

/// Recordings shrink by up to about 60, and endless repetition by 300 or more.
inline constexpr std::uint64_t kMostExpansion = 256;
/// A shorter archive counts as this long, so a small one may repeat itself at will.
inline constexpr std::size_t kLeastCountedArchive = std::size_t{1} << 20U;
inline constexpr std::uint64_t kMostDecompressed = std::uint64_t{1} << 40U;
/// What `zstd --long=31` asks for, as a power of two.
inline constexpr int kLargestWindowLog = 31;
/// Zips and tars inside each other: a CI's zip, of a tar, of files from `torch.save`.
inline constexpr unsigned kDeepestBundle = 3;

/// The most content that the first `compressed` bytes of an archive may hold.
constexpr std::uint64_t most_decompressed(std::uint64_t compressed) {
    return kMostExpansion *
           std::clamp<std::uint64_t>(compressed, kLeastCountedArchive, kMostDecompressed / kMostExpansion);
}

} // namespace allocsim
