#pragma once

#include "traces/base/containers/column.hpp"
#include "traces/base/units.hpp"
#include "traces/formats/snapshot/pickle/cache_size.hpp"
#include "traces/io/input.hpp"

#include <cstring>

namespace allocsim::pickle {

/// Tuples and sets are lists. `Wide` is an integer that does not fit in a value; `Opaque` is data of no use here.
enum class Kind : std::uint8_t { Constant, Integer, Wide, Float, Text, List, Dict, Opaque };

/// A kind in 3 bits, below a small integer or the number of an object. Sharing an object is copying its value.
enum class Value : std::uint64_t { Absent = 0, None = 8, False = 16, True = 24 };

constexpr Value make_value(Kind kind, std::uint64_t payload) { return Value{(payload << 3U) | raw(kind)}; }
constexpr Kind kind_of(Value value) { return static_cast<Kind>(raw(value) & 7U); }
constexpr std::uint64_t payload_of(Value value) { return raw(value) >> 3U; }
constexpr bool is_given(Value value) { return value != Value::Absent && value != Value::None; }

/// The objects of a pickle, in about as many bytes as the file has. They form no cycle, and nest only so deep.
///
/// A container's items are packed numbers. Equal lists, and the keys of alike dicts, are mostly stored once.
class Objects {
public:
    // Building. All of these throw InputError.

    static constexpr std::uint64_t kSmallIntegers = std::uint64_t{1} << 58U;
    Value make_wide(std::uint64_t magnitude, bool is_negative);
    Value make_float(double number);
    Value make_text(std::string_view text);
    Value make_container(Kind kind) { return add_object(kind, 0); }
    void append(Value list, std::span<const Value> items);
    /// Takes keys and values in turn.
    void set_items(Value dict, std::span<const Value> pairs);

    // Reading. Each throws InputError for a value of another kind, calling it `what`.

    [[nodiscard]] std::uint64_t as_unsigned(Value value, std::string_view what) const {
        return kind_of(value) == Kind::Integer ? payload_of(value) : wide_unsigned(value, what, false);
    }
    /// An address or a stream, which writers give as signed or unsigned.
    [[nodiscard]] std::uint64_t as_handle(Value value, std::string_view what) const {
        return kind_of(value) == Kind::Integer ? payload_of(value) : wide_unsigned(value, what, true);
    }
    [[nodiscard]] bool is_negative(Value value) const;
    [[nodiscard]] double as_float(Value value, std::string_view what) const;
    [[nodiscard]] bool as_boolean(Value value, std::string_view what) const;
    /// The bytes as they are, which need not be UTF-8.
    [[nodiscard]] std::string_view as_text(Value value, std::string_view what) const;

    /// Calls `visit(item)`.
    template <class Visit>
    void for_each(Value list, std::string_view what, Visit visit) const {
        for_each_batch(list, Kind::List, what, [&](const char* at) {
            for (std::uint64_t left = unpack(at); left > 0; --left) {
                visit(Value{unpack(at)});
            }
        });
    }

    /// Calls `visit(key, value)`; of equal keys the last counts.
    template <class Visit>
    void for_each_pair(Value dict, std::string_view what, Visit visit) const {
        for_each_batch(dict, Kind::Dict, what, [&](const char* at) {
            const char* keys = bytes_.data() + unpack(at);
            for (std::uint64_t left = unpack(keys); left > 0; --left) {
                const Value key{unpack(keys)};
                visit(key, Value{unpack(at)});
            }
        });
    }

    /// `Value::Absent` for an empty list.
    [[nodiscard]] Value first(Value list, std::string_view what) const;

    /// A number that only lists with equal items share, though not all of those do.
    [[nodiscard]] std::uint64_t identity(Value list, std::string_view what) const {
        require(list, Kind::List, what);
        return objects_[payload_of(list)] & ~kIsStored;
    }

    [[noreturn]] void refuse(Value value, std::string_view what, std::string_view expected) const;

private:
    // A container is one word: where its items are, its height, and these flags. It is 0 while it is empty.
    static constexpr unsigned kHeightShift = 48;
    static constexpr std::uint64_t kPlaceMask = (std::uint64_t{1} << kHeightShift) - 1;
    static constexpr std::uint64_t kIsChained = std::uint64_t{1} << 62U;
    static constexpr std::uint64_t kIsStored = std::uint64_t{1} << 63U;

    struct RecentBatch {
        std::uint64_t hash = 0;
        std::uint64_t batch = 0;
    };

    /// A number of up to 61 bits takes 1 to 8 bytes, with their count in its lowest bits.
    static std::uint64_t unpack(const char*& at) {
        std::uint64_t word = 0;
        std::memcpy(&word, at, sizeof word);
        const auto extra = static_cast<unsigned>(word & 7U);
        at += extra + 1;
        return (word & (kMaxUint64 >> (56U - 8U * extra))) >> 3U;
    }

    template <class Visit>
    void for_each_batch(Value container, Kind kind, std::string_view what, Visit visit) const {
        require(container, kind, what);
        const std::uint64_t word = objects_[payload_of(container)];
        const std::uint64_t place = word & kPlaceMask;
        const std::span<const std::uint64_t> places =
            (word & kIsChained) != 0 ? std::span(chains_[place]) : std::span(&place, place != 0 ? 1 : 0);
        for (const std::uint64_t batch : places) {
            visit(bytes_.data() + batch);
        }
    }

    void require(Value value, Kind kind, std::string_view what) const {
        if (kind_of(value) != kind) [[unlikely]] {
            refuse(value, what, kind == Kind::Dict ? "a dict" : "a list");
        }
    }

    [[nodiscard]] std::uint64_t wide_unsigned(Value value, std::string_view what, bool may_wrap) const;
    Value add_object(Kind kind, std::uint64_t word);
    char* room_for(std::size_t size);
    std::uint64_t keep_until(const char* end);
    std::uint64_t store_items(std::span<const Value> values, std::size_t stride);
    std::uint64_t height_over(std::span<const Value> values, std::size_t stride);
    void add_batch(Value container, std::uint64_t batch);

    Column<char> bytes_;
    /// Byte 0 is not used, so that place 0 can mean none.
    std::size_t used_ = 1;
    Column<std::uint64_t> objects_;
    /// The batches of each container that was filled in several.
    std::vector<std::vector<std::uint64_t>> chains_;
    // By a hash of the content. A miss only costs a copy, so these need not grow.
    std::vector<RecentBatch> recent_batches_ = std::vector<RecentBatch>(std::size_t{1} << kCacheBits);
    std::vector<Value> recent_texts_ = std::vector<Value>(std::size_t{1} << kCacheBits);
};

[[noreturn]] void refuse_depth();

/// Reads a pickle of protocol 2 to 5 into `objects`, and returns its top object. It runs nothing: an opcode that
/// imports, calls or builds is refused. Throws InputError, naming the byte.
Value parse(Input& input, Objects& objects);

} // namespace allocsim::pickle
