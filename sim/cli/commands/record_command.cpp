#include "sim/cli/commands/registry.hpp"

#ifdef ALLOCSIM_HARDWARE
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/hardware/record/record_program.hpp"
#endif

namespace allocsim {
namespace {

class RecordCommand final : public Command {
public:
    Usage usage() override {
        return {"record",
                "Trace the GPU allocations of a CUDA or HIP program",
                {{"-o,--output", "FILE", "The trace (required). " + trace_name_help(), &output_},
                 {"--device", "DEVICE",
                  "GPU to write: 1, cuda:1, or all for a file each (default: one that failed, else the busiest)",
                  &device_}},
                R"(Examples:
  allocsim record -o run.jsonl -- ./solver --size 4096
  allocsim record -o run.atb --device all -- torchrun --nproc-per-node 2 train.py

A framework that caches memory, as PyTorch does, shows only its segments this way.
The exit status is the command's.)",
                &command_};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!output_.is_wanted() || command_.empty()) {
            throw InputError(std::string(output_.is_wanted() ? "no command follows --" : "-o is required") +
                             "; write allocsim record -o TRACE -- COMMAND [ARGS...]");
        }
        files.keep_outputs_off("-");
        for (const std::string& word : command_) {
            files.keep_outputs_off(word);
        }
#ifdef ALLOCSIM_HARDWARE
        // It opens its files anew, since their names may depend on the run, and the command may remake their folder.
        return static_cast<ExitStatus>(
            record_program({command_, output_.path(), device_.value_or(""), print_warning, print_error}));
#else
        throw MachineError("this build cannot record programs; that needs Linux and -DALLOCSIM_HARDWARE=ON");
#endif
    }

private:
    OutputArgument output_{OutputArgument::Content::Trace};
    OptionText device_;
    std::vector<std::string> command_;
};

} // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

} // namespace allocsim
