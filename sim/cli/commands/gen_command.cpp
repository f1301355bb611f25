#include "sim/cli/commands/registry.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/render/listings.hpp"
#include "traces/base/quantities.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim {
namespace {

constexpr std::uint64_t kDefaultEvents = 100'000;

std::uint64_t parse_events(std::string_view text) {
    const std::uint64_t events = parse_count(text);
    if (events == 0 || events > kMaxEvents) {
        throw InputError(format_count(events) + " is out of range; give from 1 to " + format_count(kMaxEvents));
    }
    return events;
}

class GenCommand final : public Command {
public:
    Usage usage() override {
        return {"gen",
                "Generate the trace of a synthetic workload",
                {{"WORKLOAD", "WORKLOAD", "One of those below, with any of its parameters", &workload_},
                 {"-o,--output", "FILE", trace_name_help() + " (default: JSON Lines on standard output)", &output_},
                 {"--seed", "N", "The same seed gives the same trace on every machine (default: 1)", &seed_},
                 {"--events", "N", "Stop at the end of the round that reaches this many (default: 100k)", &events_},
                 {"--json", "", "Describe the written trace as JSON", &json_}},
                workloads_text() + R"(
Examples:
  allocsim gen churn --events 2M -o churn.atb
  allocsim gen training:layers=24,batch=4 --seed 7 -o train.jsonl.zst
  allocsim gen pipeline:queues=4 | allocsim compare -)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!output_.is_wanted()) {
            output_.set_path("-");
            files.add_output("-o", output_);
        }
        const std::uint64_t seed = parse_option("--seed", seed_, parse_count).value_or(1);
        const std::uint64_t events = parse_option("--events", events_, parse_events).value_or(kDefaultEvents);
        check_trace_name(output_);
        Trace trace = generate(workload_, seed, events, console_listener().begin("generating"));
        deliver_trace({.trace = std::move(trace), .format = {}}, output_, files, json_);
        return ExitStatus::Success;
    }

private:
    std::string workload_;
    OutputArgument output_{OutputArgument::Content::Trace};
    OptionText seed_;
    OptionText events_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_gen_command() { return std::make_unique<GenCommand>(); }

} // namespace allocsim
