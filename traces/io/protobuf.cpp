#include "traces/io/protobuf.hpp"

#include "traces/base/limits.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>

namespace allocsim {
namespace {

/// A tag and a number, each as long as a varint can be.
constexpr std::size_t kLongestProtoHead = 20;

[[noreturn]] void refuse_malformed_proto() {
    throw InputError("the protobuf is malformed, so the file is damaged; copy it again, in binary mode");
}

[[noreturn]] void refuse_cut_proto() {
    throw InputError("the file is cut off; copy it again, or let the program that writes it finish");
}

} // namespace

std::optional<ProtoHead> proto_head(std::string_view bytes) {
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  static_cast<int>(std::min(bytes.size(), kLongestProtoHead)));
    const std::uint32_t tag = stream.ReadTag();
    ProtoHead head{{tag >> 3U, static_cast<ProtoField::Type>(tag & 7U)}};
    bool is_read = false;
    switch (head.field.type) {
    case ProtoField::Type::Varint:
        is_read = stream.ReadVarint64(&head.field.value);
        break;
    case ProtoField::Type::Fixed64:
        is_read = stream.ReadLittleEndian64(&head.field.value);
        break;
    case ProtoField::Type::Delimited:
        is_read = stream.ReadVarint64(&head.content_length);
        break;
    case ProtoField::Type::Fixed32: {
        std::uint32_t value = 0;
        is_read = stream.ReadLittleEndian32(&value);
        head.field.value = value;
    }
    }
    head.length = static_cast<std::size_t>(stream.CurrentPosition());
    return is_read && head.field.number > 0 ? std::optional{head} : std::nullopt;
}

std::string proto_varint_field(std::uint32_t number, std::uint64_t value) {
    using google::protobuf::io::CodedOutputStream;
    std::array<std::uint8_t, kLongestProtoHead> bytes{};
    return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(
                              value, CodedOutputStream::WriteTagToArray(number << 3U, bytes.data()))};
}

std::optional<ProtoField> ProtoMessage::next() {
    if (rest_.empty()) {
        return std::nullopt;
    }
    std::optional<ProtoHead> head = proto_head(rest_);
    if (!head || head->content_length > rest_.size() - head->length) {
        refuse_malformed_proto();
    }
    head->field.bytes = rest_.substr(head->length, head->content_length);
    rest_.remove_prefix(head->length + head->content_length);
    return head->field;
}

ProtoField ProtoMessage::find(std::uint32_t number) const {
    ProtoMessage rest = *this;
    while (const std::optional<ProtoField> field = rest.next()) {
        if (field->number == number) {
            return *field;
        }
    }
    return {};
}

std::optional<ProtoField> ProtoStream::next() {
    while (content_length() > input_.window().size()) {
        input_.consume(input_.window().size());
        if (!input_.extend()) {
            refuse_cut_proto();
        }
    }
    input_.consume(content_length());
    if (field_end_ == end_) {
        return std::nullopt;
    }
    const bool is_near_the_end = input_.window().size() < kLongestProtoHead && input_.extend_to(kLongestProtoHead);
    if (!end_ && input_.window().empty()) {
        return std::nullopt;
    }
    const std::optional<ProtoHead> head = proto_head(input_.window());
    if (!head) {
        is_near_the_end ? refuse_cut_proto() : refuse_malformed_proto();
    }
    if (head->content_length > kLongestProtoMessage) {
        throw InputError(fmt::format("a field is longer than {} GiB, the limit of protobuf; the file is damaged",
                                     kLongestProtoMessage >> 30U));
    }
    input_.consume(head->length);
    field_end_ = input_.position() + head->content_length;
    if (end_ && field_end_ > *end_) {
        refuse_malformed_proto();
    }
    return head->field;
}

void ProtoStream::pass_over(std::uint32_t number, const std::function<bool(std::uint64_t, std::string_view)>& is_dull) {
    const std::uint64_t left = end_.value_or(kLongestProtoMessage + field_end_) - input_.position();
    const std::string_view window = input_.window().substr(0, left);
    const std::string_view rest = window.substr(std::min<std::uint64_t>(content_length(), window.size()));
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(rest.data()),
                                                  static_cast<int>(rest.size()));
    const std::uint32_t tag = number << 3U | static_cast<std::uint32_t>(ProtoField::Type::Delimited);
    std::size_t passed = 0;
    std::uint64_t length = 0;
    std::uint64_t first = 0;
    while (stream.ReadTag() == tag && stream.ReadVarint64(&length)) {
        const auto start = static_cast<std::size_t>(stream.CurrentPosition());
        if (length > rest.size() - start || stream.ReadTag() != 1U << 3U || !stream.ReadVarint64(&first) ||
            !is_dull(first, rest.substr(start, length)) ||
            !stream.Skip(static_cast<int>(start + length) - stream.CurrentPosition())) {
            break;
        }
        passed = start + length;
    }
    field_end_ += passed;
}

std::string_view ProtoStream::content() {
    const std::uint64_t length = content_length();
    if (length > kHeaderLimits.bytes) {
        throw InputError(fmt::format("a field is longer than {} MiB, the limit", kHeaderLimits.bytes >> 20U));
    }
    if (length > input_.window().size() && input_.extend_to(length)) {
        refuse_cut_proto();
    }
    return input_.window().substr(0, length);
}

} // namespace allocsim
