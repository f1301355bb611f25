#include "sim/cli/parts/page_output.hpp"

#include <filesystem>

namespace allocsim {
namespace {

bool name_same_output(const std::string& a, const std::string& b) {
    const auto resolved = [](const std::string& path) {
        std::error_code ignored;
        return is_standard_output(path)
                   ? std::filesystem::path("-")
                   : std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
    };
    return resolved(a) == resolved(b);
}

} // namespace

void PageOutput::open(const TraceArgument& trace, bool wants_json, const OptionText& other) {
    if (!path_) {
        return;
    }
    if (path_->empty()) {
        throw InputError("--html: the file has no name; give one, such as memory.html");
    }
    if (takes_standard_output() && wants_json) {
        throw InputError("--html - and --json both need standard output; give --html a file");
    }
    if (other && name_same_output(*path_, *other)) {
        throw InputError("--html: another output goes to " + in_quotes(*path_) + " too; choose another name");
    }
    trace.refuse_as_output(*path_);
    // Without its folder, so that a page neither depends on where it was made nor tells of it.
    trace_name_ = std::filesystem::path(trace.name()).filename().string();
    output_ = open_output(*path_);
}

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

void PageOutput::write(const Subject& subject, const Report& report) {
    if (output_) {
        output_->write(replay_page(trace_name_, subject, report, pictures_.at(key_of(report))));
        output_->commit();
    }
}

void PageOutput::write(const Subject& subject, std::span<const Row> rows) {
    if (output_) {
        std::vector<const RunPicture*> pictures;
        pictures.reserve(rows.size());
        for (const Row& row : rows) {
            pictures.push_back(&pictures_.at(key_of(row.report)));
        }
        output_->write(compare_page(trace_name_, subject, rows, pictures));
        output_->commit();
    }
}

} // namespace allocsim
