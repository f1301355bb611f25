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
