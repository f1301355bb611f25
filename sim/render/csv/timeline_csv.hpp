#pragma once

#include "sim/analysis/history/history_recorder.hpp"
#include "traces/io/output.hpp"

namespace allocsim {

/// Writes the breakdown and the categories after each event, as the run goes.
class TimelineCsv final : public RunObserver {
public:
    /// `categories` are the blocks', or empty.
    TimelineCsv(const Trace& trace, std::span<const Category> categories, Output& output);

    void start(const RunStart& start) override;
    Flow take(const RunChunk& chunk) override;

private:
    void add_row(const Sample& sample);

    const Trace& trace_;
    Output& output_;
    HistoryRecorder recorder_;
    bool has_categories_;
    bool has_segments_ = true;
    std::string rows_;
};

} // namespace allocsim
