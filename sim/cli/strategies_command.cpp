#include "sim/cli/console.hpp"
#include "sim/cli/trace_argument.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace allocsim {
namespace {

class StrategiesCommand final : public Command {
public:
    Usage usage() override {
        return {
            "strategies", "List the strategies, with their parameters and defaults", {json_option(json_)}, R"(Examples:
  allocsim strategies
  allocsim strategies --json)"};
    }

    ExitStatus run() override {
        print(json_ ? strategies_json(built_in_strategies()) : strategies_text(built_in_strategies(), output_paint()));
        return ExitStatus::Success;
    }

private:
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_strategies_command() { return std::make_unique<StrategiesCommand>(); }

} // namespace allocsim
