#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

namespace allocsim {

__extension__ using Uint128 = unsigned __int128;

inline constexpr std::uint64_t kMaxUint64 = std::numeric_limits<std::uint64_t>::max();

/// An amount that adds to and compares with its own kind only.
template <class Tag>
class Quantity {
public:
    constexpr Quantity() = default;
    constexpr explicit Quantity(std::uint64_t count) : count_(count) {}

    constexpr auto operator<=>(const Quantity&) const = default;
    constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
    constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
    friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity{a.count_ + b.count_}; }
    friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity{a.count_ - b.count_}; }
    friend constexpr std::uint64_t raw(Quantity quantity) { return quantity.count_; }

private:
    std::uint64_t count_ = 0;
};

using Bytes = Quantity<struct BytesTag>;
using Nanos = Quantity<struct NanosTag>;

/// A position inside a segment.
enum class Offset : std::uint64_t {};
/// A position on the device.
enum class Address : std::uint64_t {};
/// A queue's dense number; `Trace::queue_labels` has the number that the file gave it.
enum class QueueId : std::uint32_t {};
/// A point on a queue's timeline.
enum class QueueValue : std::uint64_t {};
/// The ordinal of a block's alloc among the trace's allocs.
enum class BlockId : std::uint32_t {};
/// A block's number while it is live. Slots are used again, so tables indexed by them stay in cache.
enum class Slot : std::uint32_t {};
/// An entry of `Trace::texts`.
enum class TextId : std::uint32_t { None = 0 };

template <class Enum>
    requires std::is_enum_v<Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
    return static_cast<std::underlying_type_t<Enum>>(value);
}

constexpr Offset operator+(Offset offset, Bytes length) { return Offset{raw(offset) + raw(length)}; }
constexpr Bytes operator-(Offset end, Offset start) { return Bytes{raw(end) - raw(start)}; }
constexpr Address operator+(Address address, Bytes length) { return Address{raw(address) + raw(length)}; }
constexpr Address operator+(Address base, Offset offset) { return Address{raw(base) + raw(offset)}; }
constexpr Bytes operator-(Address end, Address start) { return Bytes{raw(end) - raw(start)}; }

constexpr Bytes operator""_B(unsigned long long count) { return Bytes{count}; }
constexpr Bytes operator""_KiB(unsigned long long count) { return Bytes{count << 10U}; }
constexpr Bytes operator""_MiB(unsigned long long count) { return Bytes{count << 20U}; }
constexpr Bytes operator""_GiB(unsigned long long count) { return Bytes{count << 30U}; }

constexpr std::uint64_t saturate(Uint128 value) {
    return value > kMaxUint64 ? kMaxUint64 : static_cast<std::uint64_t>(value);
}

template <class Tag>
constexpr Quantity<Tag> saturating_add(Quantity<Tag> a, Quantity<Tag> b) {
    return Quantity<Tag>{saturate(Uint128{raw(a)} + raw(b))};
}

template <class Tag>
constexpr Quantity<Tag> saturating_sub(Quantity<Tag> a, Quantity<Tag> b) {
    return a > b ? a - b : Quantity<Tag>{};
}

constexpr std::optional<Bytes> checked_add(Bytes a, Bytes b) {
    return raw(a) > kMaxUint64 - raw(b) ? std::nullopt : std::optional{a + b};
}

/// `value` modulo a positive `unit`, without a division in the usual case of a power of two.
constexpr std::uint64_t remainder_of(std::uint64_t value, Bytes unit) {
    const std::uint64_t mask = raw(unit) - 1;
    return (raw(unit) & mask) == 0 ? value & mask : value % raw(unit);
}

template <class Value>
constexpr bool is_multiple(Value value, Bytes unit) {
    return remainder_of(raw(value), unit) == 0;
}

/// The distance from `value` up to the next multiple of `unit`.
template <class Value>
constexpr Bytes padding_for(Value value, Bytes unit) {
    const std::uint64_t excess = remainder_of(raw(value), unit);
    return Bytes{excess == 0 ? 0 : raw(unit) - excess};
}

/// Empty if the result does not fit in 64 bits.
constexpr std::optional<Bytes> round_up(Bytes size, Bytes unit) { return checked_add(size, padding_for(size, unit)); }

constexpr Bytes round_down(Bytes size, Bytes unit) { return size - Bytes{remainder_of(raw(size), unit)}; }

} // namespace allocsim
