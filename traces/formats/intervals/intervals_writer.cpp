#include "traces/base/text.hpp"
#include "traces/formats/intervals/gaps.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/shared/unique_ids.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/text_limits.hpp"
#include "traces/model/lifetimes.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>

namespace allocsim {
namespace {

constexpr std::size_t kRowsFlushLength = std::size_t{256} * 1024;
constexpr std::string_view kFirstColumns = "id,lower,upper,size";
constexpr std::string_view kOffsetColumn = ",offset";

/// Empty unless the trace was read from interval CSV.
std::optional<std::int64_t> interval_origin(const TraceHeader& header) {
    for (const auto& [key, json] : header.metadata) {
        std::int64_t origin = 0;
        if (key == kIntervalOriginKey &&
            std::from_chars(json.data(), json.data() + json.size(), origin).ec == std::errc{} && origin <= 0) {
            return origin;
        }
    }
    return std::nullopt;
}

/// Whether the times alone still tell which blocks are live together. The trace may have been edited since.
bool times_tell_lifetimes(const Trace& trace, std::span<const Lifetime> lifetimes, std::int64_t origin) {
    for (std::size_t index = 1; index < trace.events.size(); ++index) {
        const Event& before = trace.events[index - 1];
        const bool may_end_a_block = trace.events[index].op != Op::Alloc || before.failed();
        if (before.op == Op::Alloc && may_end_a_block && trace.time(index - 1) == trace.time(index)) {
            return false;
        }
    }
    const std::uint64_t longest =
        std::uint64_t{std::numeric_limits<std::int64_t>::max()} - static_cast<std::uint64_t>(origin);
    return raw(trace.duration()) <= longest &&
           std::ranges::all_of(lifetimes, [&](Lifetime life) { return life.upper < trace.events.size(); });
}

/// MiniMalloc knows no quotes, so nothing may need them. An apostrophe keeps a spreadsheet from running a formula.
std::string harmless_id(std::string_view text) {
    std::string id = printable(trim(text));
    std::ranges::replace_if(id, [](char c) { return c == ',' || c == ';' || c == '"'; }, '_');
    if (id.find_first_of("=+-@") == 0) {
        id.insert(id.begin(), '\'');
    }
    return id.empty() ? "_" : id;
}

class IntervalsWriter {
public:
    IntervalsWriter(const Trace& trace, std::span<const Offset> offsets)
        : trace_(trace), offsets_(offsets), lifetimes_(lifetimes_of(trace)), origin_(interval_origin(trace.header)),
          keeps_times_(origin_ && times_tell_lifetimes(trace, lifetimes_, *origin_)), stays_(lifetimes_.size()) {
        if (lifetimes_.empty()) {
            throw InputError("the trace has no alloc, so interval CSV would have no row; write .jsonl or .atb");
        }
        if (keeps_times_) {
            link_stays();
        }
        for (std::size_t block = 0; block < lifetimes_.size(); ++block) {
            has_alignments_ = has_alignments_ || align_of(block) != 1_B;
            has_offsets_ = has_offsets_ || offset_of(block);
            has_gaps_ = has_gaps_ || stays_[block].is_return;
        }
    }

    void write(Output& output, const Progress& progress) {
        text_ = fmt::format("{}{}{}{}\n", kFirstColumns, has_alignments_ ? ",alignment" : "", has_gaps_ ? ",gaps" : "",
                            has_offsets_ ? kOffsetColumn : "");
        for (std::size_t block = 0; block < lifetimes_.size(); ++block) {
            if (!stays_[block].is_return) {
                add_row(block);
            }
            if (text_.size() >= kRowsFlushLength) {
                output.write(text_);
                text_.clear();
                if (progress) {
                    progress(block, lifetimes_.size());
                }
            }
        }
        output.write(text_);
    }

private:
    /// A buffer with gaps is one block for each stay.
    struct Stay {
        std::optional<BlockId> next;
        bool is_return = false;
    };

    static BlockId block_id(std::size_t block) { return BlockId{static_cast<std::uint32_t>(block)}; }

    [[nodiscard]] const Event& alloc_of(std::size_t block) const { return trace_.events[lifetimes_[block].lower]; }
    [[nodiscard]] Bytes align_of(std::size_t block) const { return trace_.detail(alloc_of(block)).align; }

    /// A recording's addresses are left out: as offsets they would pin every buffer.
    [[nodiscard]] std::optional<Offset> offset_of(std::size_t block) const {
        if (!offsets_.empty()) {
            return offsets_[block];
        }
        return origin_ && alloc_of(block).has_address() ? std::optional{Offset{raw(trace_.addresses[block])}}
                                                        : std::nullopt;
    }

    [[nodiscard]] TimeSpan span_of(std::size_t block) const {
        const auto instant = [&](std::size_t event) {
            return static_cast<std::int64_t>(
                keeps_times_ ? raw(trace_.time(event)) + static_cast<std::uint64_t>(origin_.value_or(0)) : event);
        };
        return {instant(lifetimes_[block].lower), instant(lifetimes_[block].upper)};
    }

    void link_stays() {
        std::map<std::pair<BlockName::Kind, std::uint64_t>, std::size_t> latest;
        for (std::size_t block = 0; block < lifetimes_.size(); ++block) {
            const BlockName name = trace_.name(block_id(block));
            const auto entry = latest.try_emplace({name.kind, name.value}, block).first;
            const std::size_t before = std::exchange(entry->second, block);
            if (span_of(before).upper < span_of(block).lower && alloc_of(before).size() == alloc_of(block).size() &&
                align_of(before) == align_of(block) && offset_of(before) == offset_of(block)) {
                stays_[before].next = block_id(block);
                stays_[block].is_return = true;
            }
        }
    }

    void add_row(std::size_t block) {
        TimeSpan life = span_of(block);
        std::string gaps;
        for (std::optional<BlockId> next = stays_[block].next; next; next = stays_[raw(*next)].next) {
            const TimeSpan stay = span_of(raw(*next));
            gaps += fmt::format("{}{}-{}", gaps.empty() ? "" : " ", life.upper, stay.lower);
            life.upper = stay.upper;
        }
        const std::string name = trace_.name_text(block_id(block));
        const bool is_text = trace_.name(block_id(block)).kind == BlockName::Kind::Text;
        const std::size_t row_start = text_.size();
        text_ += fmt::format("{},{},{},{}", ids_.claim(is_text ? harmless_id(name) : name), life.lower, life.upper,
                             raw(alloc_of(block).size()));
        if (has_alignments_) {
            text_.append(",").append(std::to_string(raw(align_of(block))));
        }
        if (has_gaps_) {
            text_.append(",").append(gaps);
        }
        if (has_offsets_) {
            const std::optional<Offset> offset = offset_of(block);
            text_.append(",").append(offset ? std::to_string(raw(*offset)) : "");
        }
        if (text_.size() - row_start > kLineLimits.bytes) {
            refuse_length(kLineLimits, "the row for id " + in_quotes(name));
        }
        text_ += '\n';
    }

    const Trace& trace_;
    std::span<const Offset> offsets_;
    std::vector<Lifetime> lifetimes_;
    std::optional<std::int64_t> origin_;
    /// Otherwise an event's number is its instant, which no two events share.
    bool keeps_times_;
    std::vector<Stay> stays_;
    bool has_alignments_ = false;
    bool has_offsets_ = false;
    bool has_gaps_ = false;
    UniqueIds ids_;
    std::string text_;
};

} // namespace

void write_intervals(const Trace& trace, Output& output, const Progress& progress, std::span<const Offset> offsets) {
    IntervalsWriter(trace, offsets).write(output, progress);
}

bool starts_like_plan(std::string_view text) {
    return text.starts_with(kFirstColumns) && take_line(text).ends_with(kOffsetColumn);
}

} // namespace allocsim
