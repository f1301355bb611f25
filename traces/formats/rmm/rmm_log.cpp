#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/rmm/rmm_clock.hpp"
#include "traces/formats/rmm/rmm_order.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/io/csv/layout.hpp"
#include "traces/io/csv/row.hpp"
#include "traces/io/csv/row_tally.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/io/text/whole_number.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::string_view kRmmLogHeader = "Thread,Time,Action,Pointer,Size,Stream";

enum class LogColumn : std::uint8_t { Thread, Time, Action, Pointer, Size, Stream };
constexpr auto kLogColumns = std::to_array<CsvColumn>(
    {{{"thread"}}, {{"time"}, true}, {{"action"}, true}, {{"pointer"}, true}, {{"size"}, true}, {{"stream"}, true}});

constexpr std::uint64_t kLegacyStream = 1;
constexpr std::uint64_t kPerThreadStream = 2;
/// Above every real handle, and round, so that the thread's id can be read in the sum.
constexpr std::uint64_t kFirstThreadQueue = 1'000'000'000'000'000'000;

std::optional<BlockAction> parse_action(std::string_view text) {
    const auto is = [&](std::string_view name) {
        return text.size() == name.size() && (text == name || to_lower(text) == name);
    };
    if (is("allocate")) {
        return BlockAction::Alloc;
    }
    if (is("free") || is("deallocate")) {
        return BlockAction::Free;
    }
    return is("allocate failure") ? std::optional{BlockAction::Failure} : std::nullopt;
}

/// `0x` and hex, or one of the spellings of null.
std::optional<std::uint64_t> parse_pointer(std::string_view text) {
    return text == "0" || text == "(nil)" ? std::optional<std::uint64_t>{0} : parse_hex(text);
}

bool is_action(std::string_view text) { return parse_action(text).has_value(); }
bool is_pointer(std::string_view text) { return parse_pointer(text).has_value(); }

std::optional<CsvLayout> layout_of_log_header(std::string_view line) {
    // Other output may stand in front of it.
    return CsvLayout::of_header(trim(line).ends_with(kRmmLogHeader) ? kRmmLogHeader : line, kLogColumns);
}

/// The writer's own layout, if the line ends like one of its rows.
std::optional<CsvLayout> layout_of_log_row(std::string_view line) {
    if (std::ranges::count(line, ',') < 4) {
        return std::nullopt;
    }
    CsvRow row;
    row.split(line, ',');
    const CsvLayout::Fields fields = row.fields();
    if (fields.size() < 5 || !is_action(fields[fields.size() - 4]) || !is_pointer(fields[fields.size() - 3])) {
        return std::nullopt;
    }
    const bool has_thread = fields.size() > 5;
    return layout_of_log_header(kRmmLogHeader.substr(has_thread ? 0 : kRmmLogHeader.find("Time")));
}

/// Reads the rows, and passes over other text between them.
class RmmLogReader {
public:
    explicit RmmLogReader(Input& input) : lines_(input) {}

    LoadedTrace read() && {
        while (const std::optional<std::string_view> line = lines_.next()) {
            at_position([&] { return line_place(lines_.number()); }, [&] { read_line(*line); });
        }
        if (lines_.ends_in_zeros()) {
            builder_.header().cut_off = kEndsInZerosWarning;
        }
        append_events();
        if (!layout_ || builder_.empty()) {
            throw InputError("the RMM log is empty: it has no whole 'allocate' row; RMM buffers its log, so flush it "
                             "or let the program end normally");
        }
        std::ranges::copy(layout_->warnings(), std::back_inserter(warnings_));
        if (other_lines_.count > 0) {
            warnings_.push_back(fmt::format("passed over {} of other text among the rows, the first at line {}",
                                            count_of(other_lines_.count, "line"), other_lines_.first_line));
        }
        commented_.append_warning(warnings_, kCommentedRowWarning);
        damaged_.append_warning(warnings_, "was damaged or ran into the next, and was dropped");
        if (clock_.has_lost_digits()) {
            warnings_.emplace_back("times have lost decimals, as in a spreadsheet: the order of events is right, but "
                                   "durations are not; use the original log for those");
        }
        pairer_.append_warnings(warnings_);
        builder_.header().default_allocator = "rmm-pool";
        return {.trace = std::move(builder_).finish(), .warnings = std::move(warnings_)};
    }

private:
    void append_events() {
        order_rows(rows_.values(), warnings_);
        for (const LogRow& row : rows_) {
            builder_.advance_to(saturating_sub(row.time, rows_[0].time));
            // Every request for zero bytes gets null, so null tells no blocks apart.
            pairer_.add(row.action, {.size = row.size,
                                     .address = row.pointer != 0 ? std::optional{Address{row.pointer}} : std::nullopt,
                                     .queue_label = row.queue_label});
        }
    }

    void read_line(std::string_view line) {
        if (!layout_) {
            layout_ = layout_of_log_row(line);
        }
        if (!layout_) {
            layout_ = layout_of_log_header(line);
            if (!layout_ && line.find(",0x") != std::string_view::npos) {
                damaged_.add(lines_.number());
            }
            return;
        }
        const CsvLayout& layout = *layout_;
        layout.split(line, row_);
        if (row_.is_blank() || line.starts_with("```")) {
            return;
        }
        fields_ = row_.fields();
        if (layout.starts_with(raw(LogColumn::Thread)) && fields_.size() > layout.full_width()) {
            // Other output in front of a row may hold separators too.
            const CsvLayout::Fields in_front = fields_.first(fields_.size() - layout.full_width());
            if (std::ranges::any_of(in_front, is_action) && std::ranges::any_of(in_front, is_pointer)) {
                damaged_.add(lines_.number());
            }
            fields_ = fields_.last(layout.full_width());
        }
        if (!lines_.is_terminated() && !is_surely_whole(layout)) {
            builder_.header().cut_off = cut_off_warning(lines_.number());
        } else if (is_meant_as_row(layout)) {
            read_row(layout);
            if (is_comment(line)) {
                commented_.add(lines_.number());
            }
        } else if (std::optional<CsvLayout> next = layout_of_log_header(line)) {
            layout_ = std::move(next);
        } else {
            other_lines_.add(lines_.number());
        }
    }

    [[nodiscard]] CsvCell cell(const CsvLayout& layout, LogColumn column) const {
        return layout.cell(fields_, raw(column));
    }

    /// A row that is cut off inside its stream still parses. No stream starts like `0x0`, or like another's handle.
    [[nodiscard]] bool is_surely_whole(const CsvLayout& layout) const {
        const std::string_view stream = cell(layout, LogColumn::Stream).text;
        const std::uint64_t handle = parse_pointer(stream).value_or(parse_digits(stream).value_or(0));
        return fields_.size() == layout.full_width() && (stream == "0x0" || handles_.find(handle) != nullptr);
    }

    /// Generous, so that a damaged row is an error and does not pass for other text.
    [[nodiscard]] bool is_meant_as_row(const CsvLayout& layout) const {
        const std::string_view pointer = cell(layout, LogColumn::Pointer).text;
        if (fields_.size() >= layout.width() &&
            (is_action(cell(layout, LogColumn::Action).text) || (pointer != "0" && is_pointer(pointer)))) {
            return true;
        }
        return std::ranges::any_of(row_.fields(), is_action) && std::ranges::any_of(row_.fields(), is_pointer);
    }

    void read_row(const CsvLayout& layout) {
        const std::optional<BlockAction> action = parse_action(cell(layout, LogColumn::Action).text);
        layout.check_width(action ? fields_ : row_.fields());
        if (!action) {
            cell(layout, LogColumn::Action).refuse("is unknown; write 'allocate', 'free' or 'allocate failure'");
        }
        const std::optional<std::uint64_t> pointer = parse_pointer(cell(layout, LogColumn::Pointer).text);
        if (!pointer) {
            cell(layout, LogColumn::Pointer).refuse("is not a pointer; write 0x and up to 16 hex digits");
        }
        rows_.push_back({clock_.read(cell(layout, LogColumn::Time)), Bytes{cell(layout, LogColumn::Size).as_unsigned()},
                         *pointer, read_queue(layout), *action});
    }

    std::uint64_t read_queue(const CsvLayout& layout) {
        const CsvCell stream = cell(layout, LogColumn::Stream);
        std::optional<std::uint64_t> handle = parse_pointer(stream.text);
        if (!handle && stream.text.starts_with("0x")) {
            stream.refuse("is not a stream; write 0x and up to 16 hex digits");
        }
        if (!handle) {
            handle = stream.as_unsigned(); // Decimal, up to 0.16.
        }
        if (*handle == kPerThreadStream) {
            return kFirstThreadQueue + read_thread(layout);
        }
        if (*handle <= kLegacyStream) {
            return 0;
        }
        handles_.emplace(*handle);
        return *handle;
    }

    [[nodiscard]] std::uint64_t read_thread(const CsvLayout& layout) const {
        if (!layout.has(raw(LogColumn::Thread))) {
            return 0;
        }
        CsvCell thread = cell(layout, LogColumn::Thread);
        // Other output may end right in front of the id. What a spreadsheet made of a number must stay whole.
        const std::size_t start = thread.text.find_last_not_of("0123456789.,+E") + 1;
        thread.text.remove_prefix(start < thread.text.size() ? start : 0);
        const std::uint64_t id = thread.as_unsigned();
        if (id > kMaxUint64 - kFirstThreadQueue) {
            thread.refuse("is too large for a thread's id; correct it");
        }
        return id;
    }

    LineReader lines_;
    std::optional<CsvLayout> layout_;
    CsvRow row_;
    CsvLayout::Fields fields_;
    RmmClock clock_;
    Column<LogRow> rows_;
    TraceBuilder builder_;
    BlockPairer pairer_{builder_};
    /// Of the streams seen so far, other than the default ones.
    IntMap<bool> handles_;
    std::vector<std::string> warnings_;
    RowTally commented_;
    RowTally damaged_;
    RowTally other_lines_;
};

/// At the header, or at a row of a log that has lost its own.
bool starts_rmm_log(std::string_view line) { return layout_of_log_header(line) || layout_of_log_row(line); }

} // namespace

Format rmm_format() {
    return {.name = "rmm",
            .title = "RMM logs",
            .sniff = {.line = starts_rmm_log},
            .read = [](Input& input, const ReadOptions& /*options*/) { return Recording(RmmLogReader(input).read()); },
            .table_header = kRmmLogHeader};
}

} // namespace allocsim
