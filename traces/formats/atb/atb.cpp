
#include "traces/formats/atb/consistency.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/formats/shared/header_line.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <bit>

namespace allocsim {
namespace {

/// Its line endings and high bit show a transfer in text mode.
constexpr std::string_view kAtbMagic = "\x89"
                                       "ATB\r\n\x1a\n";
constexpr std::uint32_t kAtbVersion = 1;
constexpr std::size_t kReadStep = std::size_t{256} * 1024;
constexpr std::size_t kTrustedLength = std::size_t{64} << 20U;

// Sections are the columns' own bytes. A change to one of these layouts needs a new version and a migration.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Event) == 24 && sizeof(AllocDetail) == 24 && sizeof(FrontierEntry) == 16);

/// What a Trace does not hold as columns.
struct PackedParts {
    Column<char> header;
    Column<std::uint64_t> text_lengths;
    Column<char> text_bytes;
};

/// The sections, in file order.
void for_each_section(auto& trace, auto& packed, auto visit) {
    visit("header", packed.header);
    visit("text lengths", packed.text_lengths);
    visit("texts", packed.text_bytes);
    visit("queues", trace.queue_labels);
    visit("details", trace.details);
    visit("frontiers", trace.frontiers);
    visit("driver addresses", trace.driver_addresses);
    visit("id kinds", trace.name_kinds);
    visit("ids", trace.name_values);
    visit("addresses", trace.addresses);
    visit("times", trace.times);
    visit("events", trace.events);
}

template <class T>
std::string_view bytes_of(const T* values, std::size_t count = 1) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make files differ");
    return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

/// The CRC-32 of gzip. libdeflate has the processor compute it; zlib's took as long as the rest of loading.
std::uint32_t checksum(std::uint32_t so_far, std::string_view bytes) {
    return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

class SectionReader {
public:
    explicit SectionReader(Input& input) : input_(input) {}

    template <class T>
    T number() {
        T value{};
        fill(std::span(&value, 1));
        return value;
    }

    template <class T>
    void section(std::string_view name, Column<T>& column) {
        part_ = fmt::format("the {} section", name);
        const std::uint64_t start = input_.position();
        const auto count = number<std::uint64_t>();
        expect_checksum(checksum(0, bytes_of(&count)), start);
        // In steps, so that a false count cannot claim much more memory than the file has bytes.
        std::uint32_t sum = 0;
        for (std::uint64_t room = 0; column.size() < count;) {
            if (room - column.size() < kReadStep / sizeof(T)) {
                room = std::min<std::uint64_t>(count, std::max<std::uint64_t>(2 * room, kTrustedLength / sizeof(T)));
                column.reserve(room);
            }
            const std::span<T> step =
                column.extend(std::min<std::uint64_t>(count - column.size(), kReadStep / sizeof(T)));
            fill(step);
            sum = checksum(sum, bytes_of(step.data(), step.size()));
        }
        expect_checksum(sum, start);
    }

    [[noreturn]] static void fail(std::uint64_t byte, std::string_view cause) {
        throw InputError(fmt::format("byte {}: the .atb file is damaged: {}; copy or convert it again", byte, cause));
    }

private:
    template <class T>
    void fill(std::span<T> values) {
        if (input_.read({reinterpret_cast<char*>(values.data()), values.size_bytes()}) != values.size_bytes()) {
            fail(input_.position(), "it is truncated in " + part_);
        }
    }

    void expect_checksum(std::uint32_t sum, std::uint64_t start) {
        if (number<std::uint32_t>() != sum) {
            fail(start, part_ + ", which starts here, fails its checksum");
        }
    }

    Input& input_;
    std::string part_ = "the preamble";
};

void unpack(const PackedParts& packed, Trace& trace) {
    trace.header = parse_header(JsonDocument{}.parse({packed.header.data(), packed.header.size()}));
    std::string_view bytes(packed.text_bytes.data(), packed.text_bytes.size());
    for (const std::uint64_t length : packed.text_lengths) {
        if (length > bytes.size()) {
            throw InputError("a text runs past its section");
        }
        trace.texts.emplace_back(bytes.substr(0, length));
        bytes.remove_prefix(length);
    }
    trace.start_blocks = trace.header.start ? trace.header.start->block_count() : 0;
    trace.slot_count = check_consistency(trace);
}

Recording read_atb(Input& input, const ReadOptions& /*options*/) {
    SectionReader reader(input);
    const auto magic = reader.number<std::array<char, kAtbMagic.size()>>();
    if (std::string_view(magic.data(), magic.size()) != kAtbMagic) {
        SectionReader::fail(0, "its signature is altered, as a transfer in text mode does");
    }
    const auto version = reader.number<std::uint32_t>();
    at_place(fmt::format("byte {}", kAtbMagic.size()), [&] { check_version(".atb", version, kAtbVersion); });

    Trace trace;
    PackedParts packed;
    for_each_section(trace, packed, [&](std::string_view name, auto& column) { reader.section(name, column); });
    if (!input.window().empty() || input.extend()) {
        SectionReader::fail(input.position(), "more bytes follow its end");
    }
    at_place("the .atb file contradicts itself, so the program that wrote it is at fault",
             [&] { unpack(packed, trace); });
    return Recording({.trace = std::move(trace)});
}

void write_atb(const Trace& trace, Output& output, const Progress& /*progress*/) {
    PackedParts packed;
    packed.header.append(format_header(trace.header));
    for (const std::string& text : trace.texts) {
        packed.text_lengths.push_back(text.size());
        packed.text_bytes.append(text);
    }
    const auto write_checked = [&](std::string_view bytes) {
        const std::uint32_t sum = checksum(0, bytes);
        output.write(bytes);
        output.write(bytes_of(&sum));
    };
    output.write(kAtbMagic);
    output.write(bytes_of(&kAtbVersion));
    for_each_section(trace, packed, [&](std::string_view /*name*/, const auto& column) {
        const std::uint64_t count = column.size();
        write_checked(bytes_of(&count));
        write_checked(bytes_of(column.data(), column.size()));
    });
}

} // namespace

Format atb_format() {
    return {.name = "atb",
            .title = ".atb",
            .sniff = {.start = [](std::string_view head) { return head.starts_with(kAtbMagic.substr(0, 4)); }},
            .read = read_atb,
            .write = write_atb,
            .suffixes = {".atb"}};
}

} // namespace allocsim
