#include "sim/cli/commands/registry.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/engine/devices/capacity.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace allocsim {
namespace {

constexpr const char* kStartPackage = R"(import importlib.util, sys
del sys.path[:sys.path[0] == '']
if not importlib.util.find_spec('allocsim'):
    print(f'allocsim: dry-run needs the Python package allocsim, which {sys.executable} lacks; install it with pip, '
          'or name another Python in ALLOCSIM_PYTHON', file=sys.stderr)
    sys.exit(3)
from allocsim.dry.command import main
sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:])))";

/// The script must run inside PyTorch, so this only checks the options, and then becomes the Python package.
class DryRunCommand final : public Command {
public:
    Usage usage() override {
        return {
            "dry-run",
            "Predict the GPU memory of a PyTorch script, without a GPU",
            {{"-o,--output", "FILE", "Keep the trace. " + trace_name_help(), &output_},
             {"--steps", "N", "Stop after this many optimizer steps; 0 runs to the end (default: 3)", &steps_},
             {"--world-size", "N", "Run as the first of this many ranks, as under torchrun", &world_size_},
             {"--gpu", "SIZE", "Say yes or no for a GPU of this size, such as 24GiB", &gpu_},
             {"--allowance", "SIZE", "With --gpu: what its context and libraries take (default: 1GiB)", &allowance_},
             {"--vary", "RANGE", "With --gpu: find the largest value for {} that fits: 1..512, or 8..512:8 in eights",
              &vary_},
             json_option(wants_json_)},
            R"(Examples:
  allocsim dry-run -o run.jsonl -- train.py --batch 32
  allocsim dry-run --gpu 24GB --vary 1..512 -- train.py --batch {}
  allocsim dry-run --world-size 8 --gpu 80GB -- -m my.trainer

The script runs on fake tensors, in a Python that has PyTorch and the package allocsim.
Exits 1 if it does not fit the --gpu, and 2 if the script fails.)",
            &script_};
    }

    ExitStatus run(CommandFiles& files) override {
        if (script_.empty()) {
            throw InputError("no script follows --; write allocsim dry-run -- SCRIPT [ARGS...]");
        }
        if ((vary_ || allowance_) && !gpu_) {
            throw InputError(std::string(vary_ ? "--vary" : "--allowance") + " needs a GPU's size; give it with --gpu");
        }
        for (const std::string& word : script_) {
            files.keep_outputs_off(word);
        }
        std::vector<std::string> words{python(), "-c", kStartPackage, options(), output_.path()};
        words.insert(words.end(), script_.begin(), script_.end());
        // The package has another process write the trace, so the file that was opened for it is given up.
        output_ = OutputArgument{};
        if (std::error_code unknown; std::filesystem::exists("/proc/self/exe", unknown)) {
            setenv("ALLOCSIM_PROGRAM", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
        }
        become(words);
    }

private:
    static std::string python() {
        const char* named = std::getenv("ALLOCSIM_PYTHON");
        return named != nullptr && *named != '\0' ? named : "python3";
    }

    [[noreturn]] static void become(std::vector<std::string>& words) {
        std::vector<char*> arguments(words.size() + 1);
        std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
        execvp(arguments.front(), arguments.data());
        throw MachineError("cannot run " + printable(words.front()) + ": " + std::strerror(errno) +
                           "; name a Python in ALLOCSIM_PYTHON");
    }

    [[nodiscard]] std::string options() const {
        nlohmann::json given{{"json", wants_json_}};
        const auto add = [&](const char* key, const auto& value) {
            if (value) {
                given[key] = *value;
            }
        };
        add("steps", parse_option("--steps", steps_, parse_count));
        add("world_size", parse_option("--world-size", world_size_, parse_count));
        add("gpu", parse_option("--gpu", gpu_, [](std::string_view text) { return raw(parse_device_size(text)); }));
        add("allowance",
            parse_option("--allowance", allowance_, [](std::string_view text) { return raw(parse_size(text)); }));
        add("vary", vary_);
        return given.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }

    OutputArgument output_{OutputArgument::Content::Trace};
    OptionText steps_;
    OptionText world_size_;
    OptionText gpu_;
    OptionText allowance_;
    OptionText vary_;
    bool wants_json_ = false;
    std::vector<std::string> script_;
};

} // namespace

std::unique_ptr<Command> make_dry_run_command() { return std::make_unique<DryRunCommand>(); }

} // namespace allocsim
