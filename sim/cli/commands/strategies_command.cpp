#include "sim/cli/commands/registry.hpp"
#include "sim/render/listings.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

class StrategiesCommand final : public Command {
public:
    Usage usage() override {
        return {"strategies",
                "List the strategies, with their parameters and defaults",
                {{"-s,--strategy", "SPEC", "List only this one, which may be a plugin; may be repeated", &specs_},
                 json_option(json_)},
                R"(Examples:
  allocsim strategies
  allocsim strategies -s plugin:path=./libmine.so --json)"};
    }

    ExitStatus run(CommandFiles& files) override {
        std::vector<StrategyInfo> listed = specs_.empty() ? all_strategies() : std::vector<StrategyInfo>{};
        for (const StrategyChoice& choice : choose_strategies(specs_)) {
            listed.push_back(choice.info());
        }
        files.report(json_ ? strategies_json(listed) : strategies_text(listed, output_paint()));
        return ExitStatus::Success;
    }

private:
    std::vector<std::string> specs_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_strategies_command() { return std::make_unique<StrategiesCommand>(); }

} // namespace allocsim
