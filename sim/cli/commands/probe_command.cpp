#include "sim/cli/commands/registry.hpp"
#include "sim/hardware/backend.hpp"
#include "sim/render/probe.hpp"

namespace allocsim {
namespace {

class ProbeCommand final : public Command {
public:
    Usage usage() override {
        return {"probe",
                "Measure a real driver's granularity and the cost of its calls",
                {{"-o,--output", "FILE", "Write the costs, for --costs; - is standard output", &output_},
                 {"--backend",
                  "NAME",
                  "cuda[:N], hip[:N] or host (default: the first GPU)",
                  &backend_,
                  {kBackendNames.begin() + 1, kBackendNames.end()}},
                 json_option(json_)},
                R"(Examples:
  allocsim probe -o costs.json
  allocsim probe --backend hip:1 -o costs.json
  allocsim compare traces/samples/resnet_train.jsonl.zst --costs costs.json

It takes a few seconds, and at most 2 GiB or half of what is free.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const std::optional<Backend> backend = parse_option("--backend", backend_, parse_backend);
        if (backend && backend->kind == BackendKind::Model) {
            throw InputError("--backend: the model has nothing to measure; give cuda, hip or host");
        }
        const Probe probe =
            probe_driver(*(backend ? open_driver(*backend) : open_any_gpu()), console_listener().begin("probing"));
        output_.write(cost_file(probe));
        files.report(json_ ? cost_file(probe) : probe_text(probe, output_.path(), output_paint()));
        return ExitStatus::Success;
    }

private:
    OutputArgument output_{OutputArgument::Content::SameAsJson};
    OptionText backend_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_probe_command() { return std::make_unique<ProbeCommand>(); }

} // namespace allocsim
