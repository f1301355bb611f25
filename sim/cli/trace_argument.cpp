#include "sim/cli/trace_argument.hpp"

#include "sim/cli/console.hpp"
#include "traces/formats/trace_files.hpp"

#include <filesystem>

namespace allocsim {

std::vector<Option> TraceArgument::options(const std::string& name) {
    return {{name, "", "JSON Lines, .atb or PyTorch profile; may be compressed; - is standard input", &path_},
            {"--device", "DEVICE", "Device of a multi-device recording: 1, cuda:1, cpu (default: the busiest GPU)",
             &device_}};
}

LoadedTrace TraceArgument::load() const {
    LoadedTrace loaded = load_trace(path_, device_.value_or(""), ProgressBar("reading").callback());
    for (const std::string& warning : loaded.warnings) {
        print_warning(name() + ": " + warning);
    }
    return loaded;
}

std::string TraceArgument::name() const { return input_name(path_); }

void TraceArgument::refuse_as_output(const std::string& output) const {
    const std::string source = path_ == "-" ? "/dev/stdin" : path_;
    std::error_code missing;
    if (output != "-" && std::filesystem::is_regular_file(output, missing) &&
        std::filesystem::equivalent(source, output, missing)) {
        throw InputError(input_name(output) + ": the output would replace the input; choose another name");
    }
}

Option json_option(bool& flag) { return {"--json", "", "Print one JSON object instead of text", &flag}; }

} // namespace allocsim
