#pragma once

#include "traces/io/input.hpp"

#include <functional>
#include <optional>

namespace allocsim {

// Protobuf messages, read field by field without their schema. All of these throw InputError for a malformed one.

struct ProtoField {
    enum class Type : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

    std::uint32_t number = 0;
    Type type = Type::Varint;
    /// 0 for a delimited field.
    std::uint64_t value = 0;
    /// The content of a delimited field, if its message is in memory.
    std::string_view bytes{};

    [[nodiscard]] bool is_delimited(std::uint32_t wanted) const { return number == wanted && type == Type::Delimited; }
};

/// What comes before a field's content.
struct ProtoHead {
    ProtoField field;
    std::size_t length = 0;
    std::uint64_t content_length = 0;
};

/// Of the first field; empty if the bytes do not start with one.
std::optional<ProtoHead> proto_head(std::string_view bytes);

/// Such a field as it is written.
std::string proto_varint_field(std::uint32_t number, std::uint64_t value);

/// A message in memory.
class ProtoMessage {
public:
    explicit ProtoMessage(std::string_view bytes) : rest_(bytes) {}

    std::optional<ProtoField> next();
    /// The first field of that number; an absent one is 0 or empty.
    [[nodiscard]] ProtoField find(std::uint32_t number) const;

private:
    std::string_view rest_;
};

/// A message that is read from an input, of which only one field at a time is held.
class ProtoStream {
public:
    /// The rest of the input.
    explicit ProtoStream(Input& input) : input_(input), field_end_(input.position()) {}
    /// Its next `length` bytes.
    ProtoStream(Input& input, std::uint64_t length)
        : input_(input), end_(input.position() + length), field_end_(input.position()) {}

    /// Passes over what is unread of the last field, and leaves the input at the next one's content.
    std::optional<ProtoField> next();

    /// Comes in place of calls of `next` for a long run of messages in the field `number`, which start with a number in
    /// their field 1. It passes over those at hand while `is_dull` says so of that number and their content.
    void pass_over(std::uint32_t number, const std::function<bool(std::uint64_t, std::string_view)>& is_dull);

    // Of that field.
    [[nodiscard]] std::uint64_t content_length() const { return field_end_ - input_.position(); }
    /// Valid until the next call.
    std::string_view content();
    ProtoStream nested() { return {input_, content_length()}; }

private:
    Input& input_;
    std::optional<std::uint64_t> end_;
    std::uint64_t field_end_;
};

} // namespace allocsim
