#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "traces/model/devices.hpp"

namespace allocsim {
namespace {

class ConvertCommand final : public Command {
public:
    Usage usage() override {
        std::vector<Option> options = input_.options("IN");
        options.push_back({"OUT", "", trace_name_help() + "; - is standard output", &output_});
        options.push_back({"--json", "", "Describe the written trace as JSON", &json_});
        return {"convert", "Write a trace in another format", options, R"(Examples:
  allocsim convert profile.json.gz profile.atb --device cuda:1
  allocsim convert run.atb run.jsonl.zst
  allocsim convert rmm_log.dev0.csv buffers.csv
  allocsim convert run.atb - | head)"};
    }

    ExitStatus run(CommandFiles& files) override {
        check_trace_name(output_);
        LoadedTrace loaded = input_.source().load(console_listener());
        // A profile nearly always has the host beside its one GPU, which is not worth a word.
        const auto is_gpu = [](const std::string& device) {
            return !is_host(device) && !device.starts_with(kProgramPrefix);
        };
        if (!input_.names_device() && std::ranges::count_if(loaded.devices, is_gpu) > 1) {
            print_warning("the recording has several GPUs, and only " + loaded.trace.header.device +
                          " is written; --device chooses another");
        }
        deliver_trace(std::move(loaded), output_, files, json_);
        return ExitStatus::Success;
    }

private:
    TraceArgument input_;
    OutputArgument output_{OutputArgument::Content::Trace};
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_convert_command() { return std::make_unique<ConvertCommand>(); }

} // namespace allocsim
