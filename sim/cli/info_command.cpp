#include "sim/cli/commands.hpp"
#include "sim/cli/parts/console.hpp"
#include "sim/cli/parts/trace_argument.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace allocsim {
namespace {

class InfoCommand final : public Command {
public:
    Usage usage() override {
        std::vector<Option> options = trace_.options();
        options.push_back(json_option(json_));
        return {"info", "Describe a trace", options, R"(Examples:
  allocsim info traces/samples/decode_kv_cache.jsonl.zst
  allocsim info profile.json.gz --device cpu --json)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const Subject subject(trace_.load());
        files.report(json_ ? info_json(subject) : info_text(trace_.name(), subject, output_paint()));
        return ExitStatus::Success;
    }

private:
    TraceArgument trace_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

} // namespace allocsim
