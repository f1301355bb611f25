#include "sim/cli/commands/registry.hpp"
#include "sim/render/dashboard.hpp"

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
        const Dashboard dashboard = study(DashboardRequest{folder_, page_.path()}, console_listener());
        for (const StoredResults& sweep : dashboard.history->sweeps) {
            files.protect(folder_ + '/' + sweep.file);
        }
        if (page_.is_wanted()) {
            page_.write(dashboard_page(dashboard));
        }
        files.report(json_ ? dashboard_json(dashboard) : printable(page_.path()) + ": " + dashboard_text(dashboard));
        return ExitStatus::Success;
    }

private:
    std::string folder_;
    OutputArgument page_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_dashboard_command() { return std::make_unique<DashboardCommand>(); }

} // namespace allocsim
