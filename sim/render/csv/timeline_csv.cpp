#include "sim/render/csv/timeline_csv.hpp"

#include "sim/render/escape.hpp"

#include <fmt/format.h>

namespace allocsim {

TimelineCsv::TimelineCsv(const Trace& trace, std::span<const Category> categories, Output& output)
    : trace_(trace), output_(output), recorder_(trace, 1, categories), has_categories_(!categories.empty()) {
    recorder_.show_each_to([this](const Sample& sample) { add_row(sample); });
}

void TimelineCsv::start(const RunStart& start) {
    has_segments_ = start.traits.has_segments;
    recorder_.start(start);
    std::string header = "event,time_ns,footprint,requested,rounding,pending,stranded,idle";
    for (const Category category : kCategories) {
        header += fmt::format(",{}", category_name(category));
    }
    output_.write(header + ",mark\n");
}

Flow TimelineCsv::take(const RunChunk& chunk) {
    recorder_.take(chunk);
    if (chunk.end_event == trace_.events.size()) {
        recorder_.finish();
    }
    output_.write(std::exchange(rows_, {}));
    return Flow::Continue;
}

void TimelineCsv::add_row(const Sample& sample) {
    // The start is no event, so it has a row only where there is none.
    const bool is_start = sample.tick == Tick::Start;
    if (is_start && trace_.events.size() > trace_.start_blocks) {
        return;
    }
    const std::size_t number = is_start ? 0 : raw(sample.tick) - 1;
    const std::size_t index = trace_.event_numbered(number);
    const auto add = [&](Bytes bytes, bool is_known) {
        rows_ += ',';
        rows_ += is_known ? fmt::format_int(raw(bytes)).c_str() : "";
    };
    fmt::format_to(std::back_inserter(rows_), "{},{}", number, is_start ? 0 : raw(trace_.time(index)));
    add(sample.footprint, has_segments_);
    add(sample.requested, true);
    add(sample.rounding, has_segments_);
    add(sample.pending, true);
    add(sample.stranded, has_segments_);
    add(sample.idle, has_segments_);
    for (const Category category : kCategories) {
        add(sample.categories[category], has_categories_);
    }
    const bool is_mark = !is_start && trace_.events[index].op == Op::Mark;
    rows_ += ',' + (is_mark ? csv_text(trace_.text(trace_.events[index].name())) : "") + '\n';
}

} // namespace allocsim
