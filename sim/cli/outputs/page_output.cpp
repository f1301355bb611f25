#include "sim/cli/outputs/page_output.hpp"

#include <filesystem>

namespace allocsim {
namespace {

/// Without its folder, so that a page neither depends on where it was made nor tells of it.
std::string name_on_page(const std::string& trace_name) {
    return std::filesystem::path(trace_name).filename().string();
}

} // namespace

PageOutput::Watch PageOutput::watch(const Trace& trace, std::vector<RunObserver*>& observers, std::size_t runs) const {
    Watch watch{nullptr, PageBudget::for_each_of(runs)};
    if (is_wanted()) {
        watch.recorder = std::make_unique<HistoryRecorder>(trace, watch.budget.samples);
        observers.push_back(watch.recorder.get());
    }
    return watch;
}

PageOutput::RunKey PageOutput::key_of(const Report& report) {
    return {report.strategy.spelled_out(), report.fidelity.has_value(), report.metrics.digest};
}

Report PageOutput::keep(Watch watch, Report report) {
    if (watch.recorder) {
        RunPicture picture = thin(watch.recorder->finish(), watch.budget, explained_ticks(report));
        const std::scoped_lock lock(mutex_);
        pictures_.insert_or_assign(key_of(report), std::move(picture));
    }
    return report;
}

void PageOutput::write(const std::string& trace_name, const PreparedTrace& prepared, const Report& report) {
    if (is_wanted()) {
        file_.write(replay_page(name_on_page(trace_name), prepared, report, pictures_.at(key_of(report))));
    }
}

void PageOutput::write(const std::string& trace_name, const PreparedTrace& prepared, std::span<const Row> rows) {
    if (is_wanted()) {
        std::vector<const RunPicture*> pictures;
        pictures.reserve(rows.size());
        for (const Row& row : rows) {
            pictures.push_back(&pictures_.at(key_of(row.report)));
        }
        file_.write(compare_page(name_on_page(trace_name), prepared, rows, pictures));
    }
}

} // namespace allocsim
