#include "sim/render/text/hardware_text.hpp"

#include "sim/render/compare.hpp"
#include "sim/render/probe.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kCorruptionsShown = 10;

std::string device_title(const DriverIdentity& identity) {
    return identity.is_gpu ? fmt::format("{} ({}, {})", identity.backend, printable(identity.device), identity.version)
                           : identity.device;
}

/// The host gives a page only when it is touched, so its free memory says nothing of a strategy.
std::string memory_taken(const HardwareFigures& figures) {
    return figures.identity.is_gpu ? format_size(saturating_sub(figures.free_before, figures.free_at_peak)) : "";
}

std::string agreement(const Report& report, const Metrics& predicted) {
    if (predicted.digest == report.metrics.digest) {
        return "the same placements";
    }
    return predicted.peak_footprint == report.metrics.peak_footprint && predicted.oom == report.metrics.oom
               ? "the same footprint"
               : fmt::format("{}, {} out of memory", format_size(predicted.peak_footprint),
                             format_count(predicted.oom));
}

void add_call_row(Table& table, std::string_view name, const CallTimes& times) {
    if (times.count > 0) {
        table.add({"  " + count_of(times.count, name), format_duration(times.time)});
    }
}

std::string difference_note(const Report& report, const RealReport& real) {
    if (!real.predicted) {
        return "";
    }
    if (real.predicted->digest == report.metrics.digest) {
        return "Every block is where the model predicts.\n";
    }
    return real.figures.refusals > 0
               ? fmt::format("The placements differ: the driver refused memory {} within the capacity.\n",
                             count_of(real.figures.refusals, "time"))
               : "The placements differ: this strategy goes by addresses, and the driver chose others than the "
                 "model.\n";
}

} // namespace

std::string touch_summary(const TouchResult& touch) {
    const std::string checked =
        fmt::format("{}, {} read back", count_of(touch.blocks, "block"), format_size(touch.checked_bytes));
    return touch.corrupted_blocks == 0
               ? checked + ", all intact"
               : fmt::format("{}; {} corrupted in {}", checked, format_size(touch.corrupted_bytes),
                             count_of(touch.corrupted_blocks, "block"));
}

std::string hardware_text(const Report& report, Paint paint) {
    if (!report.real) {
        return "";
    }
    const HardwareFigures& figures = report.real->figures;
    const std::optional<Metrics>& model = report.real->predicted;
    Table table("<>>", 2);
    table.add({"", "this run", model ? "the model" : ""}, Tone::Faint);
    table.add(
        {"peak reserved", format_size(report.metrics.peak_reserved), model ? format_size(model->peak_reserved) : ""});
    if (figures.identity.is_gpu) {
        table.add({"fall in free memory", memory_taken(figures)});
    }
    table.add({"out of memory", format_count(report.metrics.oom), model ? format_count(model->oom) : ""});
    table.add({"driver time", format_duration(figures.time()), model ? format_duration(model->driver_time) : ""});
    constexpr std::array<std::string_view, kCallKindNames.size()> kNouns{
        "reserve", "release", "map", "unmap", "address reservation", "address release"};
    for (std::size_t kind = 0; kind < kNouns.size(); ++kind) {
        add_call_row(table, kNouns[kind], figures.calls[kind]);
    }
    add_call_row(table, "pool alloc", figures.pool_allocs);
    add_call_row(table, "pool free", figures.pool_frees);
    const std::string title = fmt::format("On {}, with {} of {} free:", device_title(figures.identity),
                                          format_size(figures.free_before), format_size(figures.total));
    return fmt::format("\n{}\n{}{}", paint(Tone::Strong, title), table.render(paint),
                       difference_note(report, *report.real));
}

std::string hardware_table(std::span<const Row> rows, Paint paint) {
    std::string title;
    Table table("<>>><<", 2);
    for (const Row& row : rows) {
        if (!row.report.real) {
            continue;
        }
        const auto& [figures, touch, predicted] = *row.report.real;
        if (std::exchange(title, "On " + device_title(figures.identity) + ':').empty()) {
            table.add({"strategy", figures.identity.is_gpu ? "fall in free memory" : "", "driver time", "modelled",
                       "the model has", touch ? "touched" : ""},
                      Tone::Strong);
        }
        const std::uint64_t corrupted = row.report.corrupted_blocks();
        const std::string verdict = corrupted > 0 ? count_of(corrupted, "block") + " corrupted" : "intact";
        table.add({name_of(row), memory_taken(figures), format_duration(figures.time()),
                   predicted ? format_duration(predicted->driver_time) : "-",
                   predicted ? agreement(row.report, *predicted) : "-", touch ? verdict : ""},
                  corrupted > 0 ? Tone::Bad : Tone::Plain);
    }
    return title.empty() ? "" : fmt::format("\n{}\n{}", title, table.render(paint));
}

std::string corruptions_text(const Trace& trace, const Report& report, Paint paint) {
    if (!report.real || !report.real->touch || report.corrupted_blocks() == 0) {
        return "";
    }
    const std::span listed(report.real->touch->listed);
    Table table("<<", 2);
    for (const Corruption& corruption : listed.first(std::min(listed.size(), kCorruptionsShown))) {
        table.add(
            {fmt::format("event {}", corruption.event),
             fmt::format("queue {} found {} of id {} overwritten{}", trace.queue_labels[raw(corruption.queue)],
                         format_size(corruption.bytes), shown_id(trace, corruption.block),
                         corruption.other ? ", the first of them by id " + shown_id(trace, *corruption.other) : "")});
    }
    const std::string title = listed.size() > kCorruptionsShown
                                  ? fmt::format("The first {} corrupted blocks (--json lists more):", kCorruptionsShown)
                                  : "Corrupted blocks:";
    return fmt::format("\n{}\n{}", paint(Tone::Bad, title), table.render(paint));
}

std::string probe_text(const Probe& probe, std::string_view path, Paint paint) {
    Table facts("<<");
    facts.add({"device", fmt::format("{}, {}", device_title(probe.identity), format_size(probe.total))});
    const std::optional<Bytes>& granularity = probe.identity.granularity;
    facts.add({"granularity", granularity ? format_size(*granularity) + " for mappings" : "it cannot map"});
    if (probe.allocation_step) {
        facts.add({"one byte takes", format_size(*probe.allocation_step)});
    }
    std::string text = facts.render(paint);
    for (const auto& pair :
         {std::array{CallKind::Reserve, CallKind::Release}, std::array{CallKind::Map, CallKind::Unmap},
          std::array{CallKind::ReserveAddresses, CallKind::ReleaseAddresses}}) {
        if (probe.timings[raw(pair[0])].empty()) {
            continue;
        }
        Table table("<>>>>>>>>>");
        std::vector<std::string> titles{"", "base", "per MiB"};
        for (const Timing& timing : probe.timings[raw(pair[0])]) {
            titles.push_back(format_size(timing.size));
        }
        table.add(titles, Tone::Strong);
        for (const CallKind kind : pair) {
            const CallCost cost = fit_cost(probe.timings[raw(kind)]);
            std::vector<std::string> cells{fmt::format("{:17}", kCallKindNames.at(raw(kind))),
                                           format_duration(cost.base), format_duration(cost.per_mib)};
            for (const Timing& timing : probe.timings[raw(kind)]) {
                cells.push_back(format_duration(timing.time));
            }
            table.add(cells);
        }
        text += '\n' + table.render(paint);
    }
    return text + (path.empty()
                       ? "\nAdd -o FILE to keep these costs for --costs.\n"
                       : fmt::format("\nTo use these costs: allocsim compare TRACE --costs {}\n", printable(path)));
}

} // namespace allocsim
