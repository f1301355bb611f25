#pragma once

// What a recorder writes for `allocsim record`: a file for each process, of a header and then records. Both sides come
// from one build, and the files last no longer than the command, so this is no public format.

#include <array>
#include <cstdint>
#include <ctime>

namespace allocsim::raw_log {

inline constexpr const char* kFolderVariable = "ALLOCSIM_RECORD_FOLDER";
inline constexpr std::uint64_t kMagic = 0x31'67'6f'6c'6d'69'73'61;
/// Where the records begin: a multiple of every page size.
inline constexpr std::size_t kHeaderBytes = std::size_t{64} << 10U;

enum class Api : std::uint32_t { Cuda, Hip };

using Text = std::array<char, 512>;

struct Header {
    /// Written last.
    std::uint64_t magic;
    Api api;
    std::uint32_t pid;
    Text program;
    /// Values of variables such as CUDA_VISIBLE_DEVICES. A device's number is looked up in each in turn.
    std::array<Text, 2> visible_devices;
    /// Why the log is empty or ends early.
    Text problem;
};

/// What gives something up is logged before its call, since another thread may be handed the same address or handle
/// before that returns. The rest is logged after it.
enum class Kind : std::uint8_t {
    None,
    Alloc,       ///< `origin`, `size`, `address`; `stream` if from a pool; `object`, a pool or a handle, if it has one
    Failure,     ///< The same, but `address` is the device's free bytes, or kUnknownBytes
    Free,        ///< `address`
    FreeAsync,   ///< `address`, `stream`
    Unmap,       ///< `address`, `size`
    Release,     ///< `object`, a handle
    Refused,     ///< The call that was logged at `since` failed
    Freed,       ///< The Free that was logged at `since` has returned
    Map,         ///< `address`, `size`, `object`
    Retain,      ///< `address`, `object`
    Pool,        ///< The pool `object` is on `device`, which is kUnknownDevice if it has no place of its own
    Trim,        ///< `object`
    NewStream,   ///< `stream`; `object` has its flags
    RecordEvent, ///< `object`, `stream`; `size` has its flags
    ForgetEvent, ///< `object`
    WaitEvent,   ///< `object`, `stream`
    BeginCapture,
    EndCapture,
    EndContext,
    // The host saw the end of what had been submitted when the log had `since` records.
    StreamDone, ///< `stream`
    CopyDone,   ///< `stream`, in which the call itself had put work
    EventDone,  ///< `object`
    ContextDone,
    Count,
};

enum class Origin : std::uint8_t { Plain, Pitched, Managed, Pool, Virtual, Graph, Count };

// Both APIs agree on these.
inline constexpr std::uint64_t kLegacyStream = 1;
inline constexpr std::uint64_t kPerThreadStream = 2;
inline constexpr std::uint64_t kNonBlockingFlag = 1;
inline constexpr std::uint64_t kExternalEventFlag = 1;
inline constexpr int kNoLocation = 0;
inline constexpr int kDeviceLocation = 1;
inline constexpr int kSuccess = 0;
inline constexpr int kOutOfMemory = 2;

inline constexpr std::uint16_t kUnknownDevice = 0xffff;
inline constexpr std::uint16_t kHostMemory = 0xfffe;
inline constexpr std::uint64_t kUnknownBytes = ~std::uint64_t{0};

struct Record {
    /// Written last, so a crash leaves no half record.
    Kind kind = Kind::None;
    Origin origin = Origin::Plain;
    std::uint16_t device = kUnknownDevice;
    /// Counts the process's threads; unlike the system's numbers, none is used twice.
    std::uint32_t thread = 0;
    std::uint64_t time = 0;
    std::uint64_t context = 0;
    std::uint64_t since = 0;
    std::uint64_t stream = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t object = 0;

    bool operator==(const Record&) const = default;
};

static_assert(sizeof(Header) <= kHeaderBytes && sizeof(Record) == 64);

/// Nanoseconds on a clock that all processes share.
inline std::uint64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

} // namespace allocsim::raw_log
