#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/render/listings.hpp"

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
        const PreparedTrace prepared(trace_.source().load(console_listener()));
        files.report(json_ ? info_json(prepared) : info_text(trace_.source().name(), prepared, output_paint()));
        return ExitStatus::Success;
    }

private:
    TraceArgument trace_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

} // namespace allocsim
