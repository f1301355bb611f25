#include "traces/formats/xla/profile/stats.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/text.hpp"

#include <bit>
#include <cmath>

namespace allocsim::xla {
namespace {

constexpr std::array<std::string_view, raw(Stat::Count)> kStatNames{
    "allocator_name",  "addr",           "requested_bytes", "allocation_bytes",
    "bytes_allocated", "bytes_reserved", "bytes_available", "peak_bytes_in_use",
    "fragmentation",   "tf_op",          "shape",           "step_num",
    "memory_size",     "device_vendor"};

enum class StatField : std::uint32_t { Key = 1, Real, Unsigned, Signed, Text, Blob, Reference };

} // namespace

void StatNames::add(std::uint64_t key, std::string_view name) {
    names_[key] = name.substr(0, kLongestLabel);
    if (const auto* known = std::ranges::find(kStatNames, name); known != kStatNames.end()) {
        const auto position = static_cast<std::size_t>(known - kStatNames.begin());
        stats_[key] = static_cast<Stat>(position);
        keys_.at(position) = key;
    }
}

std::string_view StatNames::text_for(std::uint64_t key) const {
    const std::string* name = names_.find(key);
    return name != nullptr ? std::string_view(*name) : "";
}

void Stats::add(std::string_view message) {
    std::uint64_t key = 0;
    ProtoField value;
    ProtoMessage fields(message);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->number == raw(StatField::Key)) {
            key = field->value;
        } else if (field->number <= raw(StatField::Reference)) {
            value = *field;
        }
    }
    if (const Stat* stat = names_.stat_for(key)) {
        values_.at(raw(*stat)) = value;
    }
}

std::optional<std::uint64_t> Stats::integer(Stat stat) const {
    const ProtoField& field = values_.at(raw(stat));
    if (field.number == raw(StatField::Unsigned) || field.number == raw(StatField::Signed)) {
        return field.value;
    }
    if (field.number != raw(StatField::Real)) {
        return parse_digits(text(stat));
    }
    const auto number = std::bit_cast<double>(field.value);
    return std::abs(number) < 0x1p63 ? std::optional{static_cast<std::uint64_t>(static_cast<std::int64_t>(number))}
                                     : std::nullopt;
}

double Stats::real(Stat stat) const {
    if (const ProtoField& field = values_.at(raw(stat)); field.number == raw(StatField::Real)) {
        return std::bit_cast<double>(field.value);
    }
    const std::optional<std::uint64_t> whole = integer(stat);
    return whole ? static_cast<double>(*whole) : std::nan("");
}

std::string_view Stats::text(Stat stat) const {
    const ProtoField& field = values_.at(raw(stat));
    const std::string_view text =
        field.number == raw(StatField::Reference) ? names_.text_for(field.value) : field.bytes;
    return text == "(null)" ? "" : text.substr(0, kLongestLabel);
}

} // namespace allocsim::xla
