#pragma once

#include "traces/base/units.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

// The sizes of PyTorch's caching allocator. Both its model and the reader of its snapshots need them.
namespace allocsim::torch {

inline constexpr Bytes kGranule{512};
inline constexpr Bytes kLargestSmall = 1_MiB;
inline constexpr Bytes kSmallSegment = 2_MiB;
inline constexpr Bytes kDefaultLargeSegment = 20_MiB;
/// An ordinary large block keeps a surplus of up to this much, instead of being split.
inline constexpr Bytes kLargestSurplus = 1_MiB;
/// The addresses of an expandable segment, where the device's size is not known.
inline constexpr Bytes kDefaultReservation = 1024_GiB;

/// What torch_npu adds to every request on Ascend.
inline constexpr Bytes kAscendPadding{32};
/// From here up, a request gets a segment of its own size.
inline constexpr Bytes kLeastForOwnSegment = 10_MiB;

/// The segment for a request of that rounded size. It saturates.
Bytes segment_size(Bytes size, Bytes large_segment);

/// The value of `expandable_segments_reserve`.
struct Reservation {
    /// Reads `40G`, or a share of the device such as `1.125`. Empty for a value that PyTorch ignores.
    static std::optional<Reservation> parse(std::string_view text);

    /// Empty for a share of a device whose size is unknown.
    [[nodiscard]] std::optional<Bytes> size_on(std::optional<Bytes> device) const;

    double amount = 0;
    bool is_share = false;
};

/// How requests are rounded: the `roundup_power2_divisions` option.
struct Rounding {
    /// Reads `4` or `[256:1,512:2,>:8]`. Throws InputError.
    static Rounding parse(std::string_view text);
    /// The shortest text that `parse` reads as this.
    [[nodiscard]] std::string text() const;

    /// Empty if the result does not fit in 64 bits. It is inline, since returning an optional stalls the processor.
    [[nodiscard]] std::optional<Bytes> round(Bytes size) const {
        size = saturating_add(size, padding);
        const std::uint64_t parts = divisions[entry_for(raw(size) / raw(1_MiB))];
        if (parts > 1 && raw(size) > Uint128{raw(kGranule)} * parts) {
            return round_up(size, Bytes{std::bit_floor(raw(size)) / parts});
        }
        return round_up(std::max(size, kGranule), kGranule);
    }

    static constexpr std::size_t kEntries = 16;
    static std::size_t entry_for(std::uint64_t mebibytes) {
        return std::min(static_cast<std::size_t>(std::bit_width(mebibytes >> 1U)), kEntries - 1);
    }

    /// For sizes below 2 MiB, then for each doubling. Each is 0 or a power of two.
    std::array<std::uint64_t, kEntries> divisions{};
    /// Added before rounding.
    Bytes padding{};
};

} // namespace allocsim::torch
