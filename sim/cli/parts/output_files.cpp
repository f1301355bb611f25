#include "sim/cli/parts/output_files.hpp"

#include "sim/cli/parts/console.hpp"
#include "sim/cli/parts/trace_argument.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace allocsim {

OutputFiles::OutputFiles(const std::vector<Request>& requests, const std::vector<std::string>& inputs,
                         bool wants_json) {
    // By file, the option that has it. Standard output has no name.
    std::map<std::string, std::string> owners;
    if (wants_json) {
        owners[""] = "--json";
    }
    for (const auto& [option, path] : requests) {
        if (!path) {
            continue;
        }
        if (path->empty()) {
            throw InputError(option + ": the name is empty; give a file");
        }
        std::error_code ignored;
        const std::filesystem::path absolute = std::filesystem::absolute(*path, ignored);
        const std::filesystem::path real = std::filesystem::weakly_canonical(absolute, ignored);
        const std::string name = is_standard_output(*path) ? "" : (real.empty() ? absolute : real).string();
        if (const auto [owner, is_new] = owners.try_emplace(name, option); !is_new && name != "/dev/null") {
            throw InputError(fmt::format("{} and {} both need {}; give {} another file", owner->second, option,
                                         name.empty() ? "standard output" : "the same file", option));
        }
        has_standard_output_ = has_standard_output_ || name.empty();
        files_[option] = {*path, name, nullptr};
    }
    for (const std::string& input : inputs) {
        protect(input);
    }
    for (auto& [option, file] : files_) {
        file.output = open_output(file.path);
    }
}

void OutputFiles::protect(const std::string& input) const {
    for (const auto& [option, file] : files_) {
        refuse_replacing(input, file.absolute);
    }
}

void OutputFiles::write(const std::string& option, std::string_view bytes) {
    if (const auto file = files_.find(option); file != files_.end()) {
        file->second.output->write(bytes);
        file->second.output->commit();
    }
}

void OutputFiles::report(std::string_view text) const {
    if (!has_standard_output_) {
        print(text);
    }
}

} // namespace allocsim
