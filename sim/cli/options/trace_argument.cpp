#include "sim/cli/options/trace_argument.hpp"

#include "sim/cli/process/console.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim {

std::vector<Option> TraceArgument::options(const std::string& name) {
    return {{name, "", "PyTorch snapshot or profile, JSON Lines, .atb, RMM log, interval CSV, or - for standard input",
             &path_},
            {"--device", "DEVICE",
             "Device of a multi-device recording: 1, cuda:1, cpu (default: one that failed, else the busiest GPU)",
             &device_},
            {"--inclusive-upper", "", "In interval CSV, a buffer is still live at the time in its upper column",
             &inclusive_upper_}};
}

LoadedTrace TraceArgument::load() const {
    const ReadOptions options{.device = device_.value_or(""), .inclusive_upper = inclusive_upper_};
    LoadedTrace loaded = load_trace(path_, options, ProgressBar("reading").callback());
    for (const std::string& warning : loaded.warnings) {
        print_warning(name() + ": " + warning);
    }
    return loaded;
}

TraceArgument TraceArgument::for_path(std::string path) const {
    TraceArgument other = *this;
    other.path_ = std::move(path);
    return other;
}

std::string TraceArgument::name() const { return input_name(path_); }

} // namespace allocsim
