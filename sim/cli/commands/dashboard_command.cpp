#include "sim/cli/commands/registry.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/render/html/dashboard.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

class DashboardCommand final : public Command {
public:
    Usage usage() override {
        return {"dashboard",
                "Draw the results of many sweeps as trends, with the regressions marked",
                {{"HISTORY", "FOLDER", "A folder with the results of a sweep for each commit", &folder_},
                 {"-o,--output", "FILE", "The page to write, which needs no network", &page_},
                 json_option(json_)},
                R"x(Examples:
  allocsim sweep suite.json --label "$(git rev-parse --short HEAD)" --date "$(git log -1 --format=%cI)" \
      -o "history/$(git rev-parse HEAD).json"
  allocsim dashboard history -o index.html

Sweeps are ordered by date, and each is judged against the one before as check does. Exits 0 whatever it finds.)x"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!page_.is_wanted() && !json_) {
            throw InputError("there is nowhere to write the page; give -o FILE, such as -o index.html");
        }
        const ResultHistory history = read_history(folder_, page_.path());
        for (const regress::StoredResults& sweep : history.sweeps) {
            files.protect(folder_ + '/' + sweep.file);
        }
        warn_of_gaps(history);
        const std::vector<Trend> trends = trends_of(history);
        if (page_.is_wanted()) {
            page_.write(dashboard_page(history, trends));
        }
        files.report(json_ ? dashboard_json(history, trends)
                           : printable(page_.path()) + ": " + dashboard_text(history, trends));
        return ExitStatus::Success;
    }

private:
    static void warn_of_gaps(const ResultHistory& history) {
        for (const auto& [file, reason] : history.skipped) {
            print_warning(fmt::format("{} is left out: {}", printable(file), reason));
        }
        const auto is_undated = [](const regress::StoredResults& sweep) { return !regress::time_of(sweep.results); };
        const auto undated = static_cast<std::size_t>(std::ranges::count_if(history.sweeps, is_undated));
        if (undated > 0 && history.sweeps.size() > 1) {
            print_warning(fmt::format("no date in {}, such as {}: those come first, by name; give sweep a --date",
                                      count_of(undated, "file"), printable(history.sweeps.front().file)));
        }
    }

    std::string folder_;
    OutputArgument page_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_dashboard_command() { return std::make_unique<DashboardCommand>(); }

} // namespace allocsim
