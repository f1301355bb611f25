#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/jsonl/event_reader.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/json/json_faults.hpp"
#include "traces/io/json/json_stream.hpp"
#include "traces/io/text/encoding.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Whether the objects stand in one list, or are indented over several lines each.
bool is_spread_over_lines(std::string_view text) {
    if (starts_list_of_objects(text)) {
        return true;
    }
    return trim(take_line(text)) == "{" && trim(text).starts_with('"');
}

class JsonlReader {
public:
    LoadedTrace read(Input& input) && {
        const Preamble preamble = skip_preamble(input);
        if (preamble.titles > 0) {
            warnings_.push_back(
                fmt::format("passed over {} of other text above the first event", count_of(preamble.titles, "line")));
        }
        line_ = preamble.lines;
        if (is_spread_over_lines(input.window())) {
            read_stream(input);
        } else {
            read_lines(input);
        }
        LoadedTrace loaded{.trace = std::move(events_).finish(warnings_), .warnings = std::move(warnings_)};
        if (!cut_off_.empty()) {
            loaded.trace.header.cut_off = cut_off_;
        }
        return loaded;
    }

private:
    void read_stream(Input& input) {
        JsonStream stream(input, line_ + 1);
        const bool is_list = stream.accept('[');
        while (is_list ? !stream.accept(']') : !stream.is_at_end()) {
            const std::string_view text = stream.value();
            try {
                read_object(text);
            } catch (const JsonSyntaxError& error) {
                throw InputError(fmt::format("{}: {}", stream.place(), syntax_problem(text, error)));
            } catch (const InputError& error) {
                throw InputError(stream.place(), error);
            }
            if (!stream.is_at_end()) {
                stream.accept(',');
            }
        }
        stream.expect_end();
    }

    void read_lines(Input& input) {
        for (bool more = true; more; more = input.extend()) {
            std::string_view rest = input.window();
            for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
                read_line(rest.substr(0, end), true);
                rest.remove_prefix(end + 1);
            }
            input.consume(input.window().size() - pass_unended(rest).size());
        }
        const std::string_view last = input.window();
        read_line(last.substr(0, last.find_last_not_of('\0') + 1), false);
        if (events_.empty() && !cut_off_.empty()) {
            throw InputError(fmt::format("line {}: malformed JSON: the only event is cut off", line_));
        }
        if (last.ends_with('\0')) {
            cut_off_ = kEndsInZerosWarning;
        }
    }

    /// For text that has no LF yet. Reads the lines in it that end in CR alone, and returns what is left.
    std::string_view pass_unended(std::string_view text) {
        if (const std::size_t end = text.rfind("\r{");
            end != std::string_view::npos && trim(text.substr(0, end)).ends_with('}')) {
            read_split_at_returns(text.substr(0, end + 1), true);
            text.remove_prefix(end + 1);
        }
        check_line_length(line_ + 1, text, is_first_ ? kHeaderLimits : kLineLimits);
        return text;
    }

    void read_split_at_returns(std::string_view text, bool is_terminated) {
        while (!text.empty()) {
            const std::string_view line = take_line(text);
            read_line(line, is_terminated || !text.empty());
        }
    }

    [[gnu::always_inline]] void read_line(std::string_view line, bool is_terminated) {
        ++line_;
        std::string_view text = trim(line);
        if (!text.starts_with('{')) [[unlikely]] {
            // Files that were joined keep their marks.
            text = trim(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
            if (text.empty() || (is_comment(text) && text.find('\r') == std::string_view::npos)) {
                return;
            }
        }
        try {
            read_object(text);
        } catch (const JsonSyntaxError& error) {
            recover(text, is_terminated, error);
        } catch (const InputError& error) {
            throw InputError(fmt::format("line {}", line_), error);
        }
    }

    /// A CR is white space to JSON, so it ends a line only where the text makes no sense otherwise.
    [[gnu::noinline]] void recover(std::string_view text, bool is_terminated, const JsonSyntaxError& error) {
        if (!is_terminated && is_cut_off_object(text)) {
            cut_off_ = cut_off_warning(line_);
        } else if (text.find('\r') != std::string_view::npos) {
            --line_;
            read_split_at_returns(text, is_terminated);
        } else {
            throw InputError(fmt::format("line {}: {}", line_, syntax_problem(text, error)));
        }
    }

    static std::string syntax_problem(std::string_view text, const JsonSyntaxError& error) {
        const std::string_view cause = find_json_fault(text).value_or(JsonFault{}).usual_cause;
        if (text.starts_with('{') && !cause.empty()) {
            return fmt::format("malformed JSON {}: {}", in_quotes(text), cause);
        }
        return fmt::format("malformed JSON {}: {}; write one JSON object a line", in_quotes(text), error.what());
    }

    void read_object(std::string_view text) {
        if (is_first_) [[unlikely]] {
            if (read_header(text)) {
                return;
            }
        }
        events_.read_event(document_.parse_padded(text));
    }

    /// A header may be far larger than an event, so it has a parser of its own, whose memory goes with it.
    [[gnu::noinline]] bool read_header(std::string_view text) {
        JsonDocument document;
        const JsonValue& object = document.parse_padded(text);
        is_first_ = false;
        return events_.read_header(object);
    }

    EventReader events_;
    JsonDocument document_{kLineLimits};
    std::vector<std::string> warnings_;
    std::uint64_t line_ = 0;
    bool is_first_ = true;
    std::string cut_off_;
};

bool is_native_member(std::string_view key, std::string_view value) {
    return key == R"("op")" || (key == R"("format")" && folded(value) == R"("allocsim")");
}

} // namespace

Format jsonl_format() {
    return {.name = kJsonlName,
            .title = "JSON Lines",
            .sniff = {.member = is_native_member},
            .read = [](Input& input, const ReadOptions& /*options*/) { return Recording(JsonlReader{}.read(input)); },
            .write = write_jsonl,
            .suffixes = {".jsonl", ".ndjson"}};
}

} // namespace allocsim
