#pragma once

#include "sim/analysis/history/history_recorder.hpp"
#include "sim/cli/options/command.hpp"
#include "sim/render/html/run_page.hpp"

#include <map>
#include <mutex>

namespace allocsim {

/// The `--html` option of a command that replays. Without the option, nothing here does anything.
class PageOutput {
public:
    struct Watch {
        std::unique_ptr<HistoryRecorder> recorder;
        PageBudget budget;
    };

    Option option() { return {"--html", "FILE", "Also write a page with pictures, which needs no network", &file_}; }

    [[nodiscard]] bool is_wanted() const { return file_.is_wanted(); }

    /// Adds an observer for one of the page's `runs`.
    [[nodiscard]] Watch watch(const Trace& trace, std::vector<RunObserver*>& observers, std::size_t runs = 1) const;
    /// After that run. It passes the report on, and is safe to call from several threads.
    Report keep(Watch watch, Report report);

    void write(const std::string& trace_name, const PreparedTrace& prepared, const Report& report);
    void write(const std::string& trace_name, const PreparedTrace& prepared, std::span<const Row> rows);

private:
    /// Reports that agree in their strategy, their exactness and their placements have the same picture.
    using RunKey = std::tuple<std::string, bool, std::uint64_t>;

    static RunKey key_of(const Report& report);

    OutputArgument file_;
    std::mutex mutex_;
    std::map<RunKey, RunPicture> pictures_;
};

} // namespace allocsim
