#include "tests/fuzzers/soundness.hpp"

#include "tests/support/formats.hpp"
#include "tests/support/memory_source.hpp"
#include "traces/formats/atb/consistency.hpp"
#include "traces/formats/detect.hpp"
#include "traces/formats/registry.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/output.hpp"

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

std::string written(const Trace& trace, const Format& format) {
    StringOutput output;
    format.write(trace, output, {});
    return std::move(output.text);
}

void check_trace(const Trace& trace) {
    expect(check_consistency(trace) == trace.slot_count, "the slots are counted rightly");
    for (const Format& format : formats()) {
        if (format.write == nullptr || (format.keeps_only_blocks && trace.name_values.empty())) {
            continue;
        }
        const std::string bytes = written(trace, format);
        Input input = test::input_from(bytes);
        expect(detect(input).format == &format, "a written file is recognised");
        const Recording reread = format.read(input, {});
        expect(format.keeps_only_blocks || written(reread.traces.at(0).trace, format) == bytes,
               "a written file is read back to the same bytes");
    }
}

/// Checks the traces and returns them, unless the bytes are refused.
std::optional<Recording> checked_recording(std::string_view bytes, const Format& format, const ReadOptions& options) {
    Recording recording;
    try {
        Input input = test::input_from(bytes);
        detect(input);
        recording = format.read(input, options);
    } catch (const InputError& error) {
        expect(is_valid_utf8(error.what()), "a message is UTF-8");
        return std::nullopt;
    }
    for (const LoadedTrace& loaded : recording.traces) {
        expect(std::ranges::all_of(loaded.warnings, is_valid_utf8), "a warning is UTF-8");
        check_trace(loaded.trace);
    }
    return recording;
}

} // namespace

void expect(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(std::string("it is not true that ") + promise);
    }
}

void check_reader(std::string_view bytes, std::string_view format, const ReadOptions& options) {
    checked_recording(bytes, format_named(format), options);
}

void check_streaming_reader(std::string_view bytes, std::string_view format, const ReadOptions& options) {
    if (const std::optional<Recording> recording = checked_recording(bytes, format_named(format), options)) {
        Input whole = test::input_from(bytes);
        detect(whole);
        const std::string decoded(whole.whole());
        Input input(std::make_unique<TricklingSource>(decoded));
        expect(std::ranges::equal(format_named(format).read(input, options).traces, recording->traces, {},
                                  &LoadedTrace::trace, &LoadedTrace::trace),
               "reading in pieces gives the same traces");
    }
}

} // namespace allocsim::fuzzers
