#include "tests/fuzzers/mutation.hpp"

#include "traces/io/protobuf.hpp"

#include <algorithm>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t longest);

namespace allocsim::fuzzers {
namespace {

std::vector<std::string> split_records(std::string_view bytes, std::string_view separator) {
    std::vector<std::string> records;
    do {
        bytes.remove_prefix(records.emplace_back(bytes.substr(0, bytes.find(separator, 1))).size());
    } while (!bytes.empty());
    return records;
}

/// Records of one kind have their fields in much the same places, so this tends to copy an address or a size.
void blend(std::string& record, const std::string& other, Dice& dice) {
    const std::size_t shared = std::min(record.size(), other.size());
    const std::size_t start = dice.below(shared + 1);
    const std::size_t length = std::min(1 + dice.below(16), shared - start);
    record.replace(start, length, other, start, length);
}

} // namespace

void mutate_bytes(std::string& bytes) {
    // Growing slowly keeps inputs short, and so quick.
    constexpr std::size_t kMostGrowth = 64;
    const std::size_t size = bytes.size();
    bytes.resize(size + kMostGrowth);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

void mutate_records(std::string& bytes, std::string_view separator, Dice& dice) {
    std::vector<std::string> records = split_records(bytes, separator);
    std::string& record = records[dice.below(records.size())];
    std::string& other = records[dice.below(records.size())];
    switch (dice.below(5)) {
    case 0:
        record.clear();
        break;
    case 1:
        record += other;
        break;
    case 2:
        record.swap(other);
        break;
    default:
        blend(record, other, dice);
    }
    bytes.clear();
    for (const std::string& kept : records) {
        bytes += kept;
    }
}

void mutate_lines(std::string& bytes, Dice& dice) { mutate_records(bytes, "\n", dice); }

void mutate_proto(std::string& bytes, Dice& dice) {
    std::vector<std::pair<std::size_t, ProtoHead>> fields;
    for (std::size_t at = 0; at < bytes.size();) {
        const std::optional<ProtoHead> head = proto_head(std::string_view(bytes).substr(at));
        if (!head || head->content_length > bytes.size() - at - head->length) {
            mutate_bytes(bytes);
            return;
        }
        fields.emplace_back(at, *head);
        at += head->length + head->content_length;
    }
    if (fields.empty()) {
        return;
    }
    const auto [at, head] = fields[dice.below(fields.size())];
    const std::size_t length = head.length + head.content_length;
    std::string field = bytes.substr(at, length);
    if (dice.one_in(8)) {
        field = dice.one_in(2) ? "" : field + field;
    } else if (head.field.type == ProtoField::Type::Delimited) {
        std::string content = field.substr(head.length);
        mutate_proto(content, dice);
        field = proto_varint_field(head.field.number, content.size()) + content;
        field[0] = static_cast<char>(field[0] | static_cast<char>(ProtoField::Type::Delimited));
    } else {
        const std::uint64_t step = std::uint64_t{1} << dice.below(dice.one_in(2) ? 12 : 64);
        field =
            proto_varint_field(head.field.number, dice.one_in(2) ? head.field.value + step : head.field.value - step);
    }
    bytes.replace(at, length, field);
}

} // namespace allocsim::fuzzers
