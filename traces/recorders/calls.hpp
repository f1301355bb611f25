#pragma once

#include "traces/recorders/log_writer.hpp"

#include <type_traits>

// What the two recorders share in turning a driver's calls into records.
namespace allocsim::raw_log {

/// A pointer or a handle, as records hold them.
template <class Handle>
std::uint64_t bits(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<std::uintptr_t>(handle);
    } else {
        return handle;
    }
}

/// What the null stream means to a call.
enum class NullStream : std::uint64_t { Legacy = kLegacyStream, PerThread = kPerThreadStream };

inline std::uint64_t stream_bits(const void* stream, NullStream meaning) {
    return stream != nullptr ? bits(stream) : static_cast<std::uint64_t>(meaning);
}

/// Managed memory may have no location. Every other kind that is not a device is some part of the host.
template <class Location>
std::uint16_t device_at(const Location& location) {
    if (location.type == kDeviceLocation) {
        return static_cast<std::uint16_t>(location.id);
    }
    return location.type == kNoLocation ? kUnknownDevice : kHostMemory;
}

/// A record that names no device is of the current one, but a pool without one serves that of each stream.
inline std::uint16_t device_for(const Record& record, std::uint16_t current) {
    return record.device != kUnknownDevice || record.kind == Kind::Pool ? record.device : current;
}

inline std::uint64_t saturating_product(std::uint64_t a, std::uint64_t b) {
    std::uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? ~std::uint64_t{0} : product;
}

/// Logs how a call ended that was itself logged beforehand, at `logged_at`.
inline void append_outcome(Kind kind, std::uint64_t logged_at, int result) {
    if (result != kSuccess || kind == Kind::Free) {
        append({.kind = result != kSuccess ? Kind::Refused : Kind::Freed, .since = logged_at});
    }
}

} // namespace allocsim::raw_log
