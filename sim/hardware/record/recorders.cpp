#include "sim/hardware/record/recorders.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"
#include "traces/recorders/raw_log.hpp"

#include <unistd.h>

#include <map>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

fs::path find_recorder(const fs::path& program_folder, const char* name) {
    for (const fs::path& folder : {program_folder, program_folder.parent_path() / "lib/allocsim"}) {
        if (std::error_code ignored; fs::exists(folder / name, ignored)) {
            return folder / name;
        }
    }
    return {};
}

/// LD_PRELOAD is split at spaces and colons, and has no quoting.
std::string preloadable(const fs::path& library, const fs::path& folder) {
    const auto is_plain = [](const fs::path& path) { return path.string().find_first_of(" :") == std::string::npos; };
    if (is_plain(library)) {
        return library;
    }
    const fs::path link = folder / library.filename();
    if (!is_plain(link)) {
        throw MachineError("cannot preload " + printable(library.string()) +
                           " from a path with a space or a colon; set TMPDIR to a folder without one");
    }
    fs::create_symlink(library, link);
    return link;
}

void put_first(std::string& list, const std::string& item) { list = list.empty() ? item : item + ':' + list; }

} // namespace

Recorders find_recorders() {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    Recorders recorders{find_recorder(folder, "liballocsim_record_cuda.so"),
                        find_recorder(folder, "liballocsim_record_hip.so")};
    if (recorders.cuda.empty() && recorders.hip.empty()) {
        throw MachineError("the recorders (liballocsim_record_*.so) are neither in " + printable(folder.string()) +
                           " nor in ../lib/allocsim; build or install them with the program");
    }
    return recorders;
}

std::vector<std::string> recording_environment(const Recorders& recorders, const fs::path& folder,
                                               std::vector<std::string>& warnings) {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
            variables.emplace(text.substr(0, equals), text.substr(equals + 1));
        }
    }
    variables[raw_log::kFolderVariable] = folder;
    if (!recorders.cuda.empty()) {
        std::string& injected = variables["CUDA_INJECTION64_PATH"];
        if (!injected.empty() && injected != recorders.cuda) {
            warnings.push_back("the driver loads one tool, so CUDA_INJECTION64_PATH=" + printable(injected) +
                               " is replaced for this run");
        }
        injected = recorders.cuda;
    }
    if (!recorders.hip.empty()) {
        put_first(variables["LD_PRELOAD"], preloadable(recorders.hip, folder));
        // A program built with AddressSanitizer would refuse to start behind any preloaded library.
        put_first(variables["ASAN_OPTIONS"], "verify_asan_link_order=0");
    }
    std::vector<std::string> environment;
    environment.reserve(variables.size());
    for (const auto& [name, value] : variables) {
        environment.emplace_back(name).append("=").append(value);
    }
    return environment;
}

} // namespace allocsim
