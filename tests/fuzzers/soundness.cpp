#include "tests/fuzzers/soundness.hpp"

#include "tests/support/memory_source.hpp"
#include "traces/formats/atb/atb.hpp"
#include "traces/formats/atb/consistency.hpp"
#include "traces/formats/detect.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/string_output.hpp"

namespace allocsim::fuzzers {
namespace {

class TricklingSource final : public Source {
public:
    explicit TricklingSource(std::string_view bytes) : whole_(bytes), piece_(1 + bytes.size() % 61) {}

    std::size_t read(std::span<char> buffer) override {
        return whole_.read(buffer.first(std::min(buffer.size(), piece_)));
    }

private:
    test::MemorySource whole_;
    std::size_t piece_;
};

std::string written(const Trace& trace, Format format) {
    StringOutput output;
    if (format == Format::Atb) {
        write_atb(trace, output);
    } else if (format == Format::Intervals) {
        write_intervals(trace, output, {});
    } else {
        write_jsonl(trace, output, {});
    }
    return std::move(output.text);
}

Trace read_back(std::string_view bytes, Format format) {
    Input input = test::input_from(bytes);
    expect(detect_format(input) == format, "a written file is recognised");
    if (format == Format::Intervals) {
        return read_intervals(input, false).trace;
    }
    return (format == Format::Atb ? read_atb(input) : read_jsonl(input)).trace;
}

void check_trace(const Trace& trace) {
    expect(check_consistency(trace) == trace.slot_count, "the slots are counted rightly");
    for (const Format format : {Format::Jsonl, Format::Atb}) {
        const std::string bytes = written(trace, format);
        expect(written(read_back(bytes, format), format) == bytes, "a written file is read back to the same bytes");
    }
    if (!trace.name_values.empty()) {
        read_back(written(trace, Format::Intervals), Format::Intervals);
    }
}

/// Checks the trace and returns it, unless the bytes are refused.
std::optional<Trace> checked_trace(std::string_view bytes, const Reader& read) {
    LoadedTrace loaded;
    try {
        Input input = test::input_from(bytes);
        detect_format(input);
        loaded = read(input);
    } catch (const InputError& error) {
        expect(is_valid_utf8(error.what()), "a message is UTF-8");
        return std::nullopt;
    }
    expect(std::ranges::all_of(loaded.warnings, is_valid_utf8), "a warning is UTF-8");
    check_trace(loaded.trace);
    return std::move(loaded.trace);
}

} // namespace

void expect(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(std::string("it is not true that ") + promise);
    }
}

void check_reader(std::string_view bytes, const Reader& read) { checked_trace(bytes, read); }

void check_streaming_reader(std::string_view bytes, const Reader& read) {
    if (const std::optional<Trace> trace = checked_trace(bytes, read)) {
        Input whole = test::input_from(bytes);
        detect_format(whole);
        const std::string decoded(whole.whole());
        Input input(std::make_unique<TricklingSource>(decoded));
        expect(read(input).trace == *trace, "reading in pieces gives the same trace");
    }
}

} // namespace allocsim::fuzzers
