#include "traces/base/limits.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/intervals/gaps.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/shared/unique_ids.hpp"
#include "traces/io/csv/layout.hpp"
#include "traces/io/csv/row.hpp"
#include "traces/io/csv/row_tally.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/model/trace_builder.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

enum class BufferColumn : std::uint8_t { Id, Lower, Upper, Size, Alignment, Offset, Hint, Gaps };
constexpr auto kBufferColumns = std::to_array<CsvColumn>({{{"id", "buffer", "buffer_id"}, true},
                                                          {{"lower", "start", "begin"}, true},
                                                          {{"upper", "end"}, true},
                                                          {{"size"}, true},
                                                          {{"alignment", "align"}},
                                                          {{"offset"}},
                                                          {{"hint"}},
                                                          {{"gaps"}}});

constexpr auto kTotalLabels = std::to_array<std::string_view>({"total", "totals", "grand total", ""});

/// A cell may hold line breaks, but a quote that is open for longer than this is a mistake.
constexpr std::uint64_t kMostLinesInRow = 100;

class IntervalsReader {
public:
    IntervalsReader(Input& input, bool inclusive_upper) : lines_(input), inclusive_upper_(inclusive_upper) {}

    LoadedTrace read() && {
        std::optional<CsvLayout> layout;
        while (const std::optional<std::string_view> line = lines_.next()) {
            line_ = lines_.number();
            const auto read_header_or_row = [&] {
                if (lines_.ends_in_zeros()) {
                    // The row that they interrupt may have lost digits.
                    builder_.header().cut_off = kEndsInZerosWarning;
                } else if (layout) {
                    read_line(*line, *layout);
                } else {
                    layout = CsvLayout::of_header(*line, kBufferColumns);
                }
            };
            at_position([&] { return line_place(line_); }, read_header_or_row);
        }
        if (!layout || edges_.empty()) {
            throw InputError(never_live_.count > 0
                                 ? "no buffer is ever live; if lifetimes include upper, give --inclusive-upper"
                                 : "the trace is empty: no whole row follows the header; check the step that wrote it");
        }
        if (cell(*layout, BufferColumn::Upper).column == "upper") {
            builder_.header().inclusive_upper = inclusive_upper_;
        }
        std::ranges::copy(layout->warnings(), std::back_inserter(warnings_));
        never_live_.append_warning(warnings_, "had an empty lifetime and made no request; if lifetimes include upper, "
                                              "give --inclusive-upper");
        renamed_.append_warning(warnings_, "repeated an id, which got a suffix such as #2");
        windowed_.append_warning(warnings_,
                                 "had a gap with @, in which the whole buffer is held: peaks may be too high");
        commented_.append_warning(warnings_, kCommentedRowWarning);
        swallowed_.append_warning(warnings_, "lay inside quotes that an earlier line opened, and made no request; if "
                                             "those are stray, remove them");
        append_events();
        return {.trace = std::move(builder_).finish(), .warnings = std::move(warnings_)};
    }

private:
    /// A buffer's arrival or departure. They sort into the order of events.
    struct Edge {
        std::int64_t time = 0;
        bool is_alloc = false;
        std::size_t buffer = 0;

        auto operator<=>(const Edge&) const = default;
    };

    /// Such as `|---|---|`, under the header of a table that was printed.
    static bool is_rule(std::string_view line) { return line.find_first_not_of("-=+:| \t") == std::string_view::npos; }

    void read_line(std::string_view line, const CsvLayout& layout) {
        const bool looks_commented = is_comment(line);
        if (is_rule(line)) {
            return;
        }
        const bool is_closed = layout.split(line, row_) || split_with_next_lines(line, layout);
        if (is_closed && (row_.is_blank() || (row_.fields().size() == 1 && looks_commented))) {
            return;
        }
        // Sound files lack the final newline too, so only a missing value shows a cut.
        const bool lacks_value = row_.fields().size() < layout.width() || cell(layout, BufferColumn::Size).text.empty();
        if (!lines_.is_terminated() && lines_.number() == line_ && (!is_closed || lacks_value)) {
            builder_.header().cut_off = cut_off_warning(line_);
            return;
        }
        if (!is_closed) {
            throw InputError("a quote is opened and not closed; close it, or remove it");
        }
        layout.check_width(row_.fields());
        if (const CsvCell size = cell(layout, BufferColumn::Size); to_lower(size.text) == size.column) {
            throw InputError("the header is repeated, as in files that were joined; remove it, or give one file");
        }
        if (looks_commented) {
            commented_.add(line_);
        }
        read_buffer(layout);
    }

    bool split_with_next_lines(std::string_view line, const CsvLayout& layout) {
        joined_ = line;
        while (!layout.split(joined_, row_)) {
            const std::optional<std::string_view> next = lines_.next();
            if (!next || lines_.ends_in_zeros() || lines_.number() - line_ >= kMostLinesInRow ||
                joined_.size() + next->size() > kLineLimits.bytes) {
                return false;
            }
            if (layout.split(*next, row_) && row_.fields().size() == layout.full_width() &&
                parse_digits(cell(layout, BufferColumn::Size).text)) {
                swallowed_.add(lines_.number());
            }
            joined_.append("\n").append(*next);
        }
        return true;
    }

    [[nodiscard]] CsvCell cell(const CsvLayout& layout, BufferColumn column) const {
        return layout.cell(row_.fields(), raw(column));
    }

    void read_buffer(const CsvLayout& layout) {
        const CsvCell upper = cell(layout, BufferColumn::Upper);
        const bool is_inclusive = inclusive_upper_ || upper.column == "end";
        const TimeSpan life{cell(layout, BufferColumn::Lower).as_signed(), read_upper(upper, is_inclusive)};
        if (life.upper < life.lower) {
            upper.refuse(fmt::format("is before the buffer's start, {}; correct one of them", life.lower));
        }
        if (is_total(layout)) {
            warnings_.push_back(fmt::format("line {} is the total of the rows above it, and was dropped", line_));
            return;
        }
        NewBlock block{.name = claim_name(cell(layout, BufferColumn::Id)),
                       .size = Bytes{cell(layout, BufferColumn::Size).as_unsigned()},
                       .queue = builder_.queue(0)};
        if (const CsvCell alignment = cell(layout, BufferColumn::Alignment); !alignment.text.empty()) {
            block.detail.align = Bytes{alignment.as_unsigned()};
            if (block.detail.align == 0_B) {
                alignment.refuse("is not an alignment; write 1 or more");
            }
        }
        if (const CsvCell offset = cell(layout, BufferColumn::Offset); !offset.text.empty()) {
            block.address = Address{offset.as_unsigned()};
        }
        const Gaps gaps = read_gaps(cell(layout, BufferColumn::Gaps), life, block.size, is_inclusive);
        if (gaps.has_window) {
            windowed_.add(line_);
        }
        add_buffer(block, life, gaps.absences);
    }

    /// A spreadsheet's row of sums would pass for one huge buffer.
    [[nodiscard]] bool is_total(const CsvLayout& layout) const {
        return buffers_.size() > 1 && Bytes{cell(layout, BufferColumn::Size).as_unsigned()} == summed_sizes_ &&
               std::ranges::count(kTotalLabels, to_lower(cell(layout, BufferColumn::Id).text)) > 0;
    }

    BlockName claim_name(const CsvCell& name) {
        // Spreadsheets also save in old encodings, which JSON cannot hold.
        const std::string wanted = printable(name.text);
        const std::string id = ids_.claim(wanted);
        if (id != wanted) {
            renamed_.add(line_);
        }
        const std::optional<std::uint64_t> number = parse_digits(id);
        if (number && std::to_string(*number) == id) {
            return {BlockName::Kind::Unsigned, *number};
        }
        return {BlockName::Kind::Text, raw(builder_.text(id))};
    }

    void add_buffer(const NewBlock& block, TimeSpan life, std::span<const TimeSpan> absences) {
        const std::size_t edges_before = edges_.size();
        std::int64_t arrival = life.lower;
        const auto stay_until = [&](std::int64_t departure) {
            if (arrival < departure) {
                edges_.push_back({arrival, true, buffers_.size()});
                edges_.push_back({departure, false, buffers_.size()});
            }
        };
        for (const TimeSpan absence : absences) {
            stay_until(absence.lower);
            arrival = std::max(arrival, absence.upper);
        }
        stay_until(life.upper);
        if (edges_.size() == edges_before) {
            never_live_.add(line_);
        }
        buffers_.push_back(block);
        summed_sizes_ = saturating_add(summed_sizes_, block.size);
    }

    void append_events() {
        std::ranges::sort(edges_, std::less{});
        const std::int64_t origin = std::min<std::int64_t>(edges_.front().time, 0);
        builder_.header().metadata.emplace_back(kIntervalOriginKey, std::to_string(origin));
        std::vector<Slot> slots(buffers_.size());
        for (const Edge& edge : edges_) {
            // Unsigned, since the distance may need all 64 bits.
            builder_.advance_to(Nanos{static_cast<std::uint64_t>(edge.time) - static_cast<std::uint64_t>(origin)});
            if (edge.is_alloc) {
                slots[edge.buffer] = builder_.alloc(buffers_[edge.buffer]);
            } else {
                builder_.free(slots[edge.buffer], buffers_[edge.buffer].queue);
            }
        }
    }

    LineReader lines_;
    bool inclusive_upper_;
    /// Where the current row starts.
    std::uint64_t line_ = 0;
    CsvRow row_;
    std::string joined_;
    UniqueIds ids_;
    std::vector<NewBlock> buffers_;
    Bytes summed_sizes_;
    std::vector<Edge> edges_;
    TraceBuilder builder_;
    RowTally never_live_;
    RowTally renamed_;
    RowTally windowed_;
    RowTally commented_;
    RowTally swallowed_;
    std::vector<std::string> warnings_;
};

Recording read_intervals(Input& input, const ReadOptions& options) {
    return Recording(IntervalsReader(input, options.inclusive_upper).read());
}

} // namespace

Format intervals_format() {
    return {
        .name = kIntervalsName,
        .title = "interval CSV",
        .sniff = {.line = [](std::string_view line) { return CsvLayout::of_header(line, kBufferColumns).has_value(); }},
        .read = read_intervals,
        .write = [](const Trace& trace, Output& output,
                    const Progress& progress) { write_intervals(trace, output, progress); },
        .suffixes = {".csv"},
        .table_header = "id,lower,upper,size",
        .keeps_only_blocks = true,
        .takes_inclusive_upper = true};
}

} // namespace allocsim
