#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/model/trace.hpp"

#include <zlib.h>

namespace allocsim::fuzzers {
namespace {

/// The signature and the version.
constexpr std::size_t kPreambleLength = 8 + sizeof(std::uint32_t);
constexpr std::size_t kChecksumLength = sizeof(std::uint32_t);
/// Of each section, in file order.
constexpr auto kItemSizes =
    std::to_array<std::size_t>({1, 8, 1, 8, sizeof(AllocDetail), sizeof(FrontierEntry), 8, 1, 8, 8, 8, sizeof(Event)});

using Sections = std::array<std::string, kItemSizes.size()>;

std::string_view take_bytes(std::string_view& rest, std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
}

/// As much of them as there is, whatever the checksums say.
Sections sections_of(std::string_view file) {
    Sections sections;
    take_bytes(file, kPreambleLength);
    for (std::size_t index = 0; index < sections.size(); ++index) {
        std::uint64_t count = 0;
        take_bytes(file, sizeof count + kChecksumLength).copy(reinterpret_cast<char*>(&count), sizeof count);
        sections[index] = take_bytes(file, count * kItemSizes[index]);
        take_bytes(file, kChecksumLength);
    }
    return sections;
}

void append_with_checksum(std::string& file, const void* data, std::size_t size) {
    const auto sum = static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef*>(data), size));
    file.append(static_cast<const char*>(data), size).append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

/// Changes one section and renews every checksum, so that the consistency check is what stands in the way.
void mutate_section(std::string& file, Dice& dice) {
    Sections sections = sections_of(file);
    const std::size_t chosen = dice.below(sections.size());
    std::string& section = sections[chosen];
    const std::size_t item_size = kItemSizes[chosen];
    if (const std::size_t items = section.size() / item_size; items > 0 && dice.one_in(3)) {
        const std::string item = section.substr(dice.below(items) * item_size, item_size);
        section.replace(dice.below(items) * item_size, dice.one_in(4) ? 0 : item_size, item);
    } else {
        mutate_bytes(section);
    }
    file.resize(kPreambleLength);
    for (std::size_t index = 0; index < sections.size(); ++index) {
        const std::uint64_t count = sections[index].size() / kItemSizes[index];
        append_with_checksum(file, &count, sizeof count);
        append_with_checksum(file, sections[index].data(), count * kItemSizes[index]);
    }
}

} // namespace

Target atb_target() {
    return {"atb", [](std::string_view bytes) { check_reader(bytes, "atb"); }, mutate_section};
}

} // namespace allocsim::fuzzers
